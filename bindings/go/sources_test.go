package rangeio_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro/ocf"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestLocations(t *testing.T) {
	first, second := fx.Write(t, "🚕 é.avro", fx.Samples(3)), fx.Write(t, "b.avro", fx.Samples(2))
	source := fx.Must(rangeio.FromLocations([]string{second, filepath.Join(filepath.Dir(first), "🚕*")}))
	fx.Is(t, source.Validate(), nil)
	fx.Equal(t, idsOf(t, source), []int64{0, 1, 0, 1, 2})
	files := fx.Must(source.Files())
	fx.Equal(t, []string{files[0].Path, files[1].Path}, []string{second, first})
	fx.Equal(t, fx.Must(source.EstimatedSize()), files[0].Size+files[1].Size)

	listed := fx.Must(rangeio.FromFiles(files[1:], nil))
	fx.Equal(t, strings.Contains(listed.String(), "🚕 é.avro"), true)
	fx.Equal(t, idsOf(t, fx.Must(rangeio.FromDescriptor(fx.Must(listed.Descriptor()), nil))), fx.Span(0, 3))
	fx.Must(0, os.WriteFile(first, fx.Samples(4), 0o600))
	err := fx.Second(idsLeft(open(t, listed)))
	fx.Is(t, err, rangeio.ErrChanged)
	fx.Equal(t, details(err).Path, first)
}

func TestNoMatch(t *testing.T) {
	pattern := filepath.Join(t.TempDir(), "*.avro")
	fx.Is(t, fx.Must(rangeio.From(pattern)).Validate(), rangeio.ErrNotFound, fs.ErrNotExist)
	for _, treatment := range []rangeio.EmptyMatch{rangeio.EmptyMatchAllow, rangeio.EmptyMatchAllowIfWildcard} {
		fx.Equal(t, idsOf(t, fx.Must(rangeio.From(pattern, rangeio.WithEmptyMatch(treatment)))), nil)
	}
	refusing := fx.Must(rangeio.From(pattern, rangeio.WithEmptyMatch(rangeio.EmptyMatchDisallow)))
	fx.Is(t, fx.Second(refusing.Reader(t.Context())), rangeio.ErrNotFound)
	fx.Equal(t, idsOf(t, fx.Must(rangeio.FromFiles(nil, nil, rangeio.WithEmptyMatch(rangeio.EmptyMatchAllow)))), nil)
}

func TestHeaderAndBlocks(t *testing.T) {
	marker := [16]byte{1, 2, 3}
	file := fx.Samples(15, ocf.WithSyncMarker(marker), ocf.WithMetadata(map[string][]byte{"a": {0, 255}, "empty": {}}))
	source := fx.Must(rangeio.FromBytes(file))
	header, blocks := fx.Must(source.Header()), fx.Must(fx.Collect(source.Blocks()))
	fx.Equal(t, []any{header.Codec, header.SyncMarker, header.Metadata["a"]}, []any{"null", marker, []byte{0, 255}})
	fx.Equal(t, string(header.Metadata["avro.schema"]), header.Schema)
	second := header.Size + blocks[0].Bytes
	fx.Equal(t, blocks, []rangeio.BlockInfo{
		{Offset: header.Size, Records: 10, Bytes: second - header.Size},
		{Offset: second, Records: 5, Bytes: int64(len(file)) - second},
	})
	fx.Is(t, fx.Second(source.Descriptor()), rangeio.ErrInvalidArgument)
	fx.Is(t, fx.Second(fx.Collect(fx.Must(rangeio.FromBytes(file[:len(file)-1])).Blocks())), rangeio.ErrDamaged)
	fx.Is(t, fx.Second(fx.Must(rangeio.FromBytes(nil)).Header()), rangeio.ErrNotAvro)
}

func TestOptions(t *testing.T) {
	source := samples(t, 1, rangeio.WithColumns("id"), rangeio.WithPositionColumns())
	lines := fx.Must(fx.Collect(open(t, source).JSON(rangeio.JSONPlain)))
	fx.Equal(t, strings.Contains(lines[0], "_record_index"), true)
	fx.Equal(t, len(fx.Must(fx.Collect(rangeio.Records[struct{}](open(t, samples(t, 15, rangeio.WithColumns())))))), 15)
	fx.Equal(t, fx.Must(open(t, samples(t, 15, rangeio.WithBatchBytes(1))).NextBlock()).Count, 1)
	fx.Is(t, fx.Second(idsLeft(open(t, samples(t, 15, rangeio.WithMaxMemoryBytes(100))))), rangeio.ErrLimit)

	var text string
	fx.Is(t, decodeOne(`"string"`, fx.Binary("a\xff"), &text), rangeio.ErrDamaged)
	fx.Is(t, decodeOne(`"string"`, fx.Binary("a\xff"), &text, rangeio.WithReplaceInvalidUTF8()), nil)
	fx.Equal(t, text, "a\uFFFD")

	for words, option := range map[string]rangeio.Option{
		"colums":  rangeio.WithOption("colums", "id"),
		"threads": rangeio.WithThreads(-1),
		"unknown": {},
	} {
		err := fx.Second(rangeio.From("a.avro", option))
		fx.Is(t, err, rangeio.ErrInvalidArgument)
		fx.Says(t, err, words)
	}
}

func TestDamageFailsOrIsReported(t *testing.T) {
	file := fx.Samples(50)
	block := fx.Must(fx.Collect(fx.Must(rangeio.FromBytes(file)).Blocks()))[2]
	file[block.Offset] -= 2 // It now states one record too few.
	path := fx.Write(t, "damaged.avro", file)

	reader := open(t, fx.Must(rangeio.From(path)))
	ids, err := idsLeft(reader)
	fx.Equal(t, ids, fx.Span(0, 20))
	fx.Is(t, err, rangeio.ErrDamaged)
	fx.Equal(t, []any{details(err).Path, details(err).Offset, details(err).Retryable}, []any{path, block.Offset, false})
	fx.Equal(t, fx.Second(idsLeft(reader)), err)

	reader = open(t, fx.Must(rangeio.From(path, rangeio.WithSkipDamage())))
	fx.Equal(t, fx.Must(idsLeft(reader)), slices.Concat(fx.Span(0, 20), fx.Span(30, 50)))
	lost := reader.Damage()
	fx.Equal(t, lost, []rangeio.Damage{{Start: block.Offset, End: block.Offset + block.Bytes, Cause: details(err)}})
	reader.Close()
	fx.Equal(t, reader.Damage(), lost)
}

func TestLibrary(t *testing.T) {
	library := rangeio.Library()
	fx.Equal(t, library.ABIVersion, 1)
	fx.Equal(t, strings.Count(library.Version, "."), 2)
	fx.Equal(t, slices.Contains(library.Features, "deflate"), true)
}
