package beamio

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

var showsLog = flag.Bool("beam_log", false, "show the log of Beam and Prism")

func TestMain(m *testing.M) {
	flag.Parse()
	*jobopts.EnvironmentType = "loopback"
	beam.Init()
	if !*showsLog {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	os.Exit(m.Run())
}

func init() {
	register.DoFn2x0[[]byte, func(*beam.X) bool](&collectFn{})
	register.Iter1[beam.X]()
	beam.RegisterType(reflect.TypeFor[idOnly]())
}

var collected sync.Map

// collectFn takes its records as a side input, so that they are what the runner committed, and have been coded.
type collectFn struct{ Key int64 }

func (fn *collectFn) ProcessElement(_ []byte, next func(*beam.X) bool) {
	var records []any
	for record := new(beam.X); next(record); {
		records = append(records, *record)
	}
	collected.Store(fn.Key, records)
}

type outcome[T any] struct {
	records []T
	result  beam.PipelineResult
}

// run gives the output of a pipeline on Prism.
func run[T any](ctx context.Context, build func(beam.Scope) beam.PCollection) (outcome[T], error) {
	pipeline, s := beam.NewPipelineWithRoot()
	key := clock.Add(1)
	beam.ParDo0(s, &collectFn{key}, beam.Impulse(s), beam.SideInput{Input: build(s)})
	result, err := prism.Execute(ctx, pipeline)
	out := outcome[T]{result: result}
	if err == nil {
		records, _ := collected.LoadAndDelete(key)
		for _, record := range records.([]any) {
			out.records = append(out.records, record.(T))
		}
	}
	return out, err
}

func runRead[T any](t *testing.T, glob string, options ...rangeio.Option) (outcome[T], error) {
	return run[T](t.Context(), func(s beam.Scope) beam.PCollection {
		return Read(s, glob, reflect.TypeFor[T](), options...)
	})
}

func sortedIDs(out outcome[idOnly], err error) []int64 {
	var ids []int64
	for _, record := range fx.Must(out, err).records {
		ids = append(ids, record.ID)
	}
	slices.Sort(ids)
	return ids
}

func sortedLines(out outcome[string], err error) []string {
	return slices.Sorted(slices.Values(fx.Must(out, err).records))
}

func inPiecesOf(bytes int64) []rangeio.Option {
	return []rangeio.Option{WithBundleSize(bytes), rangeio.WithMinBundleSize(1)}
}
