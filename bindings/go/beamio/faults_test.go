package beamio

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestDamageFailsAPieceWhereverTheFileIsCut(t *testing.T) {
	whole := rows(20, 2)
	for words, data := range map[string][]byte{
		"truncated":   whole[:len(whole)-1],
		"sync marker": withBrokenMarker(whole, 1),
		"block at":    slices.Concat(rows(5, 2), block(1, fx.Binary(5, "", 6, "")), rowBlocks(10, 15, "")),
	} {
		for _, scheme := range []string{streamed, direct} {
			file := put(t, scheme, data)
			for offset := range file.size() + 1 {
				err := plan(t, file).cutAt(offset).finish(undisturbed)
				fx.Is(t, err, rangeio.ErrDamaged)
				fx.Says(t, err, words)
				fx.Says(t, err, file.path)
			}
		}
	}
}

func TestSkippedDamageCostsTheSameRecordsWhereverThePieceIsSplit(t *testing.T) {
	file := put(t, direct, withBrokenMarker(rows(30, 2), 1))
	for at := range int64(30) {
		for twentieths := range 20 {
			r := plan(t, file, rangeio.WithSkipDamage())
			fx.Equal(t, r.finish(func(id int64) {
				if id == at && r.pieces == 0 {
					r.split(float64(twentieths) / 20)
				}
			}), nil)
			// The block behind the broken marker cannot be found either.
			fx.Equal(t, r.ids(), slices.Concat(fx.Span(0, 5), fx.Span(15, 30)))
		}
	}
}

func TestDataThatImitatesABlockIsReadRightlyOrFails(t *testing.T) {
	check := func(r *runner, err error) (failures int) {
		if err != nil {
			fx.Is(t, err, rangeio.ErrDamaged)
			fx.Says(t, err, "imitates a block")
			return 1
		}
		fx.Equal(t, r.ids(), fx.Span(0, 15))
		return 0
	}
	for _, scheme := range []string{streamed, direct} {
		file := put(t, scheme, imitating())
		var static, dynamic int
		for offset := range file.size() {
			r := plan(t, file).cutAt(offset)
			static += check(r, r.finish(undisturbed))

			r = plan(t, file)
			dynamic += check(r, r.finish(func(id int64) {
				if id == 0 {
					r.split(float64(offset) / float64(file.size()))
				}
			}))
		}
		fx.Equal(t, static > 0 && dynamic > 0, true)

		r := plan(t, file, WithWholeFiles(), WithBundleSize(10))
		r.expectAll(15, func(int64) { r.split(0.5) })
		fx.Equal(t, r.pieces, 1)
	}
}

func TestAFileThatChangesAfterPlanningFails(t *testing.T) {
	for _, scheme := range schemes {
		for _, other := range [][]byte{rows(20, 2), rows(15, 2), rows(25, 2), {}} {
			file := put(t, scheme, rows(20, 2))
			r := plan(t, file)
			file.replace(other)
			fx.Is(t, r.finish(func(int64) { t.Fatal("a record of the new file was emitted") }), rangeio.ErrChanged)

			file = put(t, scheme, rows(20, 2))
			fx.Is(t, plan(t, file).finish(func(int64) { file.replace(other) }), rangeio.ErrChanged)
		}
		file := put(t, scheme, rows(20, 2))
		r := plan(t, file)
		objects.Delete(file.path)
		fx.Is(t, r.finish(undisturbed), rangeio.ErrNotFound, fs.ErrNotExist)
	}
}

func TestAFileThatWasMatchedEmptyAndHasGrownFails(t *testing.T) {
	file := put(t, streamed, nil)
	whenEmpty := matched(file)
	file.replace(rows(5, 2))
	err := (&describeFn{fx.Must(configure(nil))}).ProcessElement(t.Context(), whenEmpty, func(string) {})
	fx.Is(t, err, rangeio.ErrChanged)
}

func TestAStreamThatIsStartedAgainRefusesAnotherVersion(t *testing.T) {
	file := put(t, streamed, rows(20, 2))
	content := fx.Must(newStore(t.Context()).open(file.path))
	defer content.Closer.Close()
	buffer := make([]byte, 10)
	fx.Must(content.Reader.ReadAt(buffer, 0))
	file.failsFrom.Store(15)
	fx.Is(t, fx.Second(content.Reader.ReadAt(buffer, 10)), syscall.ECONNRESET)
	file.failsFrom.Store(0)
	file.replace(rows(20, 2))
	fx.Is(t, fx.Second(content.Reader.ReadAt(buffer, 10)), rangeio.ErrChanged)
	fx.Equal(t, file.closed.Load(), file.opened.Load())
}

func TestPiecesOfALocalFileRefuseAnotherOfTheSameSizeAndTime(t *testing.T) {
	data := rows(20, 2)
	file := &object{path: fx.Write(t, "a.avro", data)}
	modified := fx.Must(os.Stat(file.path)).ModTime()
	file.content.Store(&content{data, modified})
	r := plan(t, file).cutAt(blockOffsets(data)[2])
	r.takeNext()
	fx.Is(t, r.attempt(undisturbed), nil)
	other := fx.Write(t, "other", bytes.ReplaceAll(data, []byte(marker), []byte("another marker..")))
	fx.Is(t, errors.Join(os.Chtimes(other, modified, modified), os.Rename(other, file.path)), nil)
	fx.Is(t, r.finish(undisturbed), rangeio.ErrChanged)
}
