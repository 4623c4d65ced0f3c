package beamio

import (
	"reflect"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/beamio/internal/claims"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

// runner calls the DoFns for one file as a Beam runner does, so that a test can choose when to split or fail.
type runner struct {
	t          *testing.T
	fn         *readFn
	descriptor string
	queue      []claims.Restriction
	tracker    *claims.Tracker // That of the running piece.
	committed  []int64
	pieces     int
}

func plan(t *testing.T, file *object, options ...rangeio.Option) *runner {
	options = append(options, rangeio.WithMinBundleSize(1))
	set := fx.Must(configure(options))
	r := &runner{t: t, fn: &readFn{Settings: set, Type: beam.EncodedType{T: reflect.TypeFor[idOnly]()}}}
	fx.Must(0, (&describeFn{set}).ProcessElement(t.Context(), matched(file), func(text string) { r.descriptor = text }))
	whole := fx.Must(r.fn.CreateInitialRestriction(t.Context(), r.descriptor))
	r.queue = fx.Must(r.fn.SplitRestriction(t.Context(), r.descriptor, whole))
	return r
}

func matched(file *object) fileio.ReadableFile {
	modified := file.content.Load().modified
	return fileio.ReadableFile{Metadata: fileio.FileMetadata{Path: file.path, Size: file.size(), LastModified: modified}}
}

// split asks the running piece for a residual, and queues it.
func (r *runner) split(fraction float64) bool {
	_, residual, err := r.tracker.TrySplit(fraction)
	if fx.Must(residual, err) != nil {
		r.queue = append(r.queue, residual.(claims.Restriction))
	}
	return residual != nil
}

func (r *runner) takeNext() {
	r.tracker, r.queue = r.fn.CreateTracker(r.queue[0]), r.queue[1:]
}

// attempt reads the piece that was taken. If that fails, it drops the output and queues what the piece still owns.
func (r *runner) attempt(afterRecord func(id int64)) (err error) {
	var output []int64
	defer func() {
		// Beam's emitter panics with the error of a later step.
		if failure := recover(); failure != nil {
			err = failure.(error)
		}
		if err != nil {
			r.queue = append(r.queue, r.tracker.GetRestriction().(claims.Restriction))
			return
		}
		fx.Equal(r.t, r.tracker.IsDone(), true)
		r.committed, r.pieces = append(r.committed, output...), r.pieces+1
	}()
	return r.fn.ProcessElement(r.t.Context(), r.tracker, r.descriptor, func(record beam.X) {
		output = append(output, record.(idOnly).ID)
		afterRecord(record.(idOnly).ID)
	})
}

// finish reads what is queued, up to the first error.
func (r *runner) finish(afterRecord func(id int64)) error {
	for len(r.queue) > 0 {
		r.takeNext()
		if err := r.attempt(afterRecord); err != nil {
			return err
		}
	}
	return nil
}

func undisturbed(int64) {}

func (r *runner) ids() []int64 { return slices.Sorted(slices.Values(r.committed)) }

func (r *runner) expectAll(count int64, afterRecord func(id int64)) {
	r.t.Helper()
	if err := r.finish(afterRecord); err != nil {
		r.t.Fatal(err)
	}
	fx.Equal(r.t, r.ids(), fx.Span(0, count))
}

// cutAt replaces the plan with two pieces.
func (r *runner) cutAt(offset int64) *runner {
	r.queue = []claims.Restriction{{End: offset}, {Start: offset, End: r.queue[len(r.queue)-1].End}}
	return r
}
