package beamio

import (
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

var idType = reflect.TypeFor[idOnly]()

func init() {
	register.DoFn1x2[idOnly, idOnly, error](&stallFn{})
	register.Function1x1(grow)
}

// One to learn whether the file system can seek, and one to read.
const opensOfOnePiece = 2

// stallFn holds up the first record until another reader opens the file. Prism splits a bundle that is stuck.
type stallFn struct{ Path string }

func (fn *stallFn) ProcessElement(record idOnly) (idOnly, error) {
	if record.ID != 0 {
		return record, nil
	}
	file := fx.Must(find(fn.Path))
	isSplit := func() bool { return file.opened.Load() > opensOfOnePiece }
	for giveUp := time.Now().Add(2 * time.Minute); !isSplit(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			return record, errors.New("the runner never split the piece")
		}
	}
	return record, nil
}

func TestPrismSplitsARunningPieceAndEveryRecordArrivesOnce(t *testing.T) {
	for _, scheme := range []string{streamed, direct} {
		file := put(t, scheme, rows(2000, 20))
		r := plan(t, file)
		r.expectAll(2000, undisturbed)
		fx.Equal(t, []int64{int64(r.pieces), file.opened.Swap(0)}, []int64{1, opensOfOnePiece})

		fx.Equal(t, sortedIDs(run[idOnly](t.Context(), func(s beam.Scope) beam.PCollection {
			return beam.ParDo(s, &stallFn{file.path}, Read(s, file.path, idType))
		})), fx.Span(0, 2000))
		fx.Equal(t, file.opened.Load() > opensOfOnePiece, true)
	}
}

func TestReadAllAndReadFilesTakeFilesOfSeveralFileSystems(t *testing.T) {
	local := fx.Write(t, "first.avro", rows(500, 20))
	putAt(t, "streamed://several/a.avro", append(header(rowSchema), rowBlocks(500, 900, "")...))
	putAt(t, "streamed://several/empty.avro", nil)
	putAt(t, "streamed://several/header.avro", header(rowSchema))
	globs := []string{local, "streamed://several/*.avro"}
	fx.Equal(t, sortedIDs(run[idOnly](t.Context(), func(s beam.Scope) beam.PCollection {
		return ReadAll(s, beam.CreateList(s, globs), idType, inPiecesOf(700)...)
	})), fx.Span(0, 900))
	fx.Equal(t, sortedIDs(run[idOnly](t.Context(), func(s beam.Scope) beam.PCollection {
		return ReadFiles(s, fileio.ReadMatches(s, fileio.MatchAll(s, beam.CreateList(s, globs))), idType)
	})), fx.Span(0, 900))
}

func TestBadFilesFailThePipeline(t *testing.T) {
	whole := rows(100, 5)
	for _, c := range []struct{ words, glob string }{
		{"truncated", put(t, streamed, whole[:len(whole)-3]).path},
		{"sync marker", put(t, direct, withBrokenMarker(whole, 7)).path},
		{"not an Avro container file", put(t, direct, []byte("id,note\n1,one\n")).path},
		{"not an Avro container file", put(t, direct, nil).path},
		{"is a directory", filepath.Dir(fx.Write(t, "inside.avro", whole))},
		{"no files matching", "direct://nothing/*.avro"},
	} {
		fx.Says(t, fx.Second(runRead[idOnly](t, c.glob, inPiecesOf(300)...)), c.words)
	}
	fx.Says(t, fx.Second(run[idOnly](t.Context(), func(s beam.Scope) beam.PCollection {
		return ReadAll(s, beam.Create(s, t.TempDir()+"/"), idType)
	})), "is a folder")
}

func TestAFileThatImitatesABlockFailsThePipelineUnlessReadWhole(t *testing.T) {
	data := imitating()
	path, options := put(t, direct, data).path, inPiecesOf(blockOffsets(data)[1]+1)
	// The piece that lands on the imitation may be the first to fail, with another cause.
	fx.Says(t, fx.Second(runRead[idOnly](t, path, options...)), path+": ")
	fx.Equal(t, sortedIDs(runRead[idOnly](t, path, append(options, WithWholeFiles())...)), fx.Span(0, 15))
}

func grow(file fileio.ReadableFile) fileio.ReadableFile {
	fx.Must(0, os.WriteFile(file.Metadata.Path, rows(25, 2), 0o600))
	return file
}

func TestAFileThatChangesAfterMatchingFailsThePipeline(t *testing.T) {
	path := fx.Write(t, "growing.avro", rows(20, 2))
	fx.Says(t, fx.Second(run[idOnly](t.Context(), func(s beam.Scope) beam.PCollection {
		return ReadFiles(s, beam.ParDo(s, grow, fileio.ReadMatches(s, fileio.MatchFiles(s, path))), idType)
	})), "changed since")
}

func TestSkippedDamageIsCounted(t *testing.T) {
	whole, cutOff := rows(30, 2), header(rowSchema)[:20]
	putAt(t, "streamed://damaged/block.avro", withBrokenMarker(whole, 1))
	putAt(t, "streamed://damaged/header.avro", cutOff)
	out, err := runRead[idOnly](t, "streamed://damaged/*", append(inPiecesOf(50), rangeio.WithSkipDamage())...)
	fx.Equal(t, sortedIDs(out, err), slices.Concat(fx.Span(0, 5), fx.Span(15, 30)))
	var lost int64
	for _, counter := range out.result.Metrics().AllMetrics().Counters() {
		if counter.Namespace() == "rangeio" && counter.Name() == "damaged_bytes" {
			lost += counter.Committed
		}
	}
	offsets := blockOffsets(whole)
	fx.Equal(t, lost, offsets[3]-offsets[1]+int64(len(cutOff)))
}

func TestAnEmptyMatchCanBeAllowed(t *testing.T) {
	ifWildcard := rangeio.WithEmptyMatch(rangeio.EmptyMatchAllowIfWildcard)
	fx.Equal(t, sortedIDs(runRead[idOnly](t, "direct://nothing/*", ifWildcard)), nil)
	fx.Says(t, fx.Second(runRead[idOnly](t, "direct://nothing/a", ifWildcard)), "no files matching")
	fx.Equal(t, sortedIDs(runRead[idOnly](t, "direct://nothing/a", rangeio.WithEmptyMatch(rangeio.EmptyMatchAllow))), nil)
}

func TestABadArgumentStopsThePipelineFromBeingBuilt(t *testing.T) {
	panicOf := func(glob string, records reflect.Type, options ...rangeio.Option) (err error) {
		defer func() { err, _ = recover().(error) }()
		Read(beam.NewPipeline().Root(), glob, records, options...)
		return nil
	}
	fx.Says(t, panicOf(" ", idType), "is empty")
	fx.Says(t, panicOf("trips/", idType), "trips/*.avro")
	fx.Says(t, panicOf("a", nil), "is nil")
	fx.Says(t, panicOf("a", reflect.TypeFor[struct{ Prices []*big.Rat }]()), "big.Rat")
	fx.Says(t, panicOf("a", reflect.TypeFor[map[string]any]()), "interface")
	fx.Says(t, panicOf("a", idType, WithBundleSize(0)), "bundle size")
	fx.Says(t, panicOf("a", idType, WithJSONStyle(77)), "JSON style")
	fx.Says(t, panicOf("a", idType, rangeio.WithOption("colums", "id")), "colums")
	fx.Is(t, panicOf("a", idType, rangeio.WithSchema("{")), rangeio.ErrInvalidSchema)
}
