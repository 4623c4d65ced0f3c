package beamio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/beamio/internal/claims"
)

// Where a piece must stream all that lies before it, n even pieces fetch the file (n+1)/2 times. So n has a ceiling.
const maxStreamedPieces = 8

var damagedBytes = beam.NewCounter("rangeio", "damaged_bytes")

var _ sdf.BoundableRTracker = (*claims.Tracker)(nil)

func init() {
	register.DoFn4x1[context.Context, *claims.Tracker, string, func(beam.X), error](&readFn{})
	register.Emitter1[beam.X]()
	beam.RegisterType(reflect.TypeFor[claims.Restriction]())
}

// readFn is the splittable DoFn. Its element is the descriptor of one file, and its restriction a range of bytes.
type readFn struct {
	Settings settings
	Type     beam.EncodedType

	canSeek map[string]bool // By scheme, because finding out costs a request.
}

// describedFile is the source of one file, with that file as it was matched.
type describedFile struct {
	source *rangeio.Source
	rangeio.FileInfo
}

func openDescriptor(store *store, descriptor string) (describedFile, error) {
	source, err := rangeio.FromDescriptor(descriptor, store.open)
	if err != nil {
		return describedFile{}, err
	}
	files, err := source.Files()
	if err != nil {
		return describedFile{}, err
	}
	return describedFile{source, files[0]}, nil
}

func (fn *readFn) CreateInitialRestriction(ctx context.Context, descriptor string) (claims.Restriction, error) {
	store := newStore(ctx)
	defer store.close()
	file, err := openDescriptor(store, descriptor)
	if err != nil {
		return claims.Restriction{}, err
	}
	minPiece, err := fn.minPiece(store, file.FileInfo)
	return claims.Restriction{End: file.Size, MinPiece: minPiece}, err
}

func (fn *readFn) minPiece(store *store, file rangeio.FileInfo) (int64, error) {
	if fn.Settings.WholeFiles {
		return file.Size, nil
	}
	scheme := schemeOf(file.Path)
	if _, isKnown := fn.canSeek[scheme]; !isKnown {
		canSeek, err := store.canSeek(file.Path)
		if err != nil {
			return 0, err
		}
		if fn.canSeek == nil {
			fn.canSeek = map[string]bool{}
		}
		fn.canSeek[scheme] = canSeek
	}
	if fn.canSeek[scheme] {
		return 0, nil
	}
	return (file.Size + maxStreamedPieces - 1) / maxStreamedPieces, nil
}

func (fn *readFn) SplitRestriction(
	ctx context.Context, descriptor string, bytes claims.Restriction,
) ([]claims.Restriction, error) {
	file, err := openDescriptor(newStore(ctx), descriptor)
	if err != nil {
		return nil, err
	}
	source, err := file.source.WithRange(bytes.Start, bytes.End)
	if err != nil {
		return nil, err
	}
	// Twice the least, so that each piece can still be split while it is read.
	pieces, err := source.Split(max(fn.Settings.BundleSize, 2*bytes.MinPiece))
	restrictions := make([]claims.Restriction, len(pieces))
	for index, piece := range pieces {
		start, end, _ := piece.Range()
		restrictions[index] = claims.Restriction{Start: start, End: end, MinPiece: bytes.MinPiece}
	}
	return restrictions, err
}

func (fn *readFn) RestrictionSize(_ string, bytes claims.Restriction) float64 {
	return float64(bytes.End - bytes.Start)
}

func (fn *readFn) CreateTracker(bytes claims.Restriction) *claims.Tracker {
	return claims.NewTracker(bytes)
}

func (fn *readFn) ProcessElement(
	ctx context.Context, tracker *claims.Tracker, descriptor string, emit func(beam.X),
) error {
	store := newStore(ctx)
	defer store.close()
	file, err := openDescriptor(store, descriptor)
	if err != nil {
		return err
	}
	bytes := tracker.GetRestriction().(claims.Restriction)
	piece, err := file.source.WithRange(bytes.Start, bytes.End)
	if err != nil {
		return err
	}
	err = fn.read(ctx, piece, tracker, emit)
	// The library knows the file only as it was when opened. A later change also explains what looks like damage.
	if !errors.Is(err, rangeio.ErrChanged) && !errors.Is(err, rangeio.ErrCancelled) {
		err = errors.Join(store.checkUnchanged(file.FileInfo), err)
	}
	if err == nil {
		tracker.TryClaim(bytes.End) // Tells Beam that the rest of the range holds no block.
	}
	return err
}

// read goes on to the reader's own end, where the library checks the seam with the next piece.
func (fn *readFn) read(ctx context.Context, piece *rangeio.Source, tracker *claims.Tracker, emit func(beam.X)) error {
	reader, err := piece.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	// A reader refuses splits until its first record, so the tracker takes them alone while that is fetched.
	if _, err := reader.NextOffset(); err != nil && err != io.EOF {
		return err
	}
	if err := tracker.Attach(trackedReader{reader}); err != nil {
		return err
	}
	claimed := int64(-1)
	for record, err := range records(reader, fn.Type.T, fn.Settings.JSONStyle) {
		if err != nil {
			return err
		}
		if block := reader.Position().BlockOffset; block != claimed {
			if claimed = block; !tracker.TryClaim(block) {
				return fmt.Errorf("%v: %w: the block at %d was read but not claimed", piece, rangeio.ErrInternal, block)
			}
		}
		emit(record)
	}
	for _, lost := range reader.Damage() {
		damagedBytes.Inc(ctx, lost.End-lost.Start)
		log.Warnf(ctx, "skipped the bytes [%d, %d): %v", lost.Start, lost.End, lost.Cause)
	}
	return nil
}

type trackedReader struct{ *rangeio.Reader }

func (r trackedReader) GiveUpFrom(offset int64) bool {
	// An error, as from a reader that was closed, changes nothing, and so is a refusal.
	rest, err := r.SplitAtOffset(offset)
	return err == nil && rest != nil
}
