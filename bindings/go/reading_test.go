package rangeio_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func checkSamples(t *testing.T, source *rangeio.Source, count int) {
	reader := open(t, source)
	got := fx.Must(fx.Collect(rangeio.Records[fx.Sample](reader)))
	// The values must outlast the memory that they were read from.
	reader.Close()
	fx.Equal(t, len(got), count)
	for id, sample := range got {
		fx.Equal(t, sample, fx.NewSample(id))
	}
}

func TestFilesWrittenByJava(t *testing.T) {
	for _, codec := range []string{"null", "deflate", "snappy", "zstandard", "bzip2", "xz"} {
		t.Run(codec, func(t *testing.T) {
			source := fx.Must(rangeio.From("testdata/java/"+codec+".avro", rangeio.WithMinBundleSize(1)))
			fx.Equal(t, fx.Must(source.Header()).Codec, codec)
			checkSamples(t, source, 60)
			fx.Equal(t, idsOf(t, fx.Must(source.Split(100))...), fx.Span(0, 60))
		})
	}
}

func TestFilesWrittenByGo(t *testing.T) {
	checkSamples(t, samples(t, 0), 0)
	checkSamples(t, samples(t, 500, rangeio.WithBatchRows(3)), 500)
	for _, codec := range []ocf.Codec{ocf.DeflateCodec(6), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		checkSamples(t, fx.Must(rangeio.FromBytes(fx.Samples(500, ocf.WithCodec(codec)))), 500)
	}
}

func TestAnyAgreesWithTwmb(t *testing.T) {
	file := fx.Samples(100)
	theirs := fx.Must(ocf.NewReader(bytes.NewReader(file)))
	for got, err := range rangeio.Records[any](open(t, fx.Must(rangeio.FromBytes(file)))) {
		var want any
		fx.Must(0, theirs.Decode(&want))
		fx.Equal(t, fx.Must(got, err), want)
	}
	fx.Is(t, theirs.Decode(new(any)), io.EOF)
}

func TestReusedValueKeepsNothingOfTheLastRecord(t *testing.T) {
	reader := open(t, samples(t, 100))
	var sample fx.Sample
	for id := range 100 {
		fx.Must(0, reader.Decode(&sample))
		want := fx.NewSample(id)
		fx.Equal(t, sample.Price.Cmp(want.Price), 0)
		want.Price = sample.Price
		fx.Equal(t, sample, want)
	}
	fx.Equal(t, reader.Decode(&sample), io.EOF)
	fx.Equal(t, reader.Decode(&sample), io.EOF)
}

func TestReusedValueNeedsNoAllocation(t *testing.T) {
	const schema = `{"type": "record", "name": "R", "fields": [
		{"name": "a", "type": ["null", "long"]}, {"name": "b", "type": {"type": "array", "items": "int"}}]}`
	file := fx.Container(schema, 1000, bytes.Repeat(fx.Binary(1, 5, 2, 6, 7, 0), 1000))
	reader := open(t, fx.Must(rangeio.FromBytes(file)))
	var record struct {
		A *int64
		B []int32
	}
	fx.Equal(t, testing.AllocsPerRun(900, func() { fx.Must(0, reader.Decode(&record)) }), 0)
}

func TestPositionsAndBlocksAgree(t *testing.T) {
	source := samples(t, 25, rangeio.WithBatchRows(4))
	path, listed := fx.Must(source.Files())[0].Path, fx.Must(fx.Collect(source.Blocks()))
	fx.Equal(t, len(listed), 3)
	positionOf := func(id int64) rangeio.RecordPosition {
		return rangeio.RecordPosition{Path: path, BlockOffset: listed[id/fx.PerBlock].Offset, Index: id % fx.PerBlock}
	}
	reader := open(t, source)
	for record, err := range rangeio.Records[idOnly](reader) {
		fx.Equal(t, reader.Position(), positionOf(fx.Must(record, err).ID))
	}

	reader = open(t, source)
	var blocks []rangeio.RecordBlock
	for block, err := reader.NextBlock(); err != io.EOF; block, err = reader.NextBlock() {
		blocks = append(blocks, fx.Must(block, err))
	}
	reader.Close()
	id := 0
	for _, block := range blocks {
		fx.Equal(t, block.First, positionOf(int64(id)))
		for range block.Count {
			var sample fx.Sample
			block.Data = fx.Must(avro.MustParse(block.Schema).Decode(block.Data, &sample))
			fx.Equal(t, sample, fx.NewSample(id))
			id++
		}
		fx.Equal(t, len(block.Data), 0)
	}
	fx.Equal(t, id, 25)
}

func TestJSONStyles(t *testing.T) {
	source := samples(t, 2, rangeio.WithColumns("fare", "raw"))
	for style, want := range map[rangeio.JSONStyle]string{
		rangeio.JSONPlain:     `{"fare":1.5,"raw":"AAE="}`,
		rangeio.JSONTextBytes: `{"fare":1.5,"raw":"\u0000\u0001"}`,
		rangeio.JSONAvro:      `{"fare":{"double":1.5},"raw":"\u0000\u0001"}`,
	} {
		reader := open(t, source)
		fx.Equal(t, fx.Must(fx.Collect(reader.JSON(style)))[1:], []string{want})
		fx.Equal(t, reader.Position().Index, 1)
	}
	fx.Is(t, fx.Second(fx.Collect(open(t, source).JSON(9))), rangeio.ErrInvalidArgument)
}

func TestIteratorGoesOnAfterBreak(t *testing.T) {
	reader := open(t, samples(t, 30))
	for record := range rangeio.Records[idOnly](reader) {
		if record.ID == 12 {
			break
		}
	}
	fx.Equal(t, fx.Must(idsLeft(reader)), fx.Span(13, 30))
}

func TestEachFileHasItsOwnSchemaUntilPinned(t *testing.T) {
	schema := func(kind string) string {
		return `{"type": "record", "name": "R", "fields": [{"name": "a,b", "type": "` + kind + `"}]}`
	}
	folder := filepath.Dir(fx.Write(t, "1.avro", fx.Container(schema("long"), 1, fx.Binary(1))))
	fx.Must(0, os.WriteFile(filepath.Join(folder, "2.avro"), fx.Container(schema("int"), 1, fx.Binary(2)), 0o600))
	check := func(source *rangeio.Source, second any) {
		t.Helper()
		got := fx.Must(fx.Collect(rangeio.Records[map[string]any](open(t, source))))
		fx.Equal(t, got, []map[string]any{{"a,b": int64(1)}, {"a,b": second}})
	}
	source := fx.Must(rangeio.From(folder, rangeio.WithColumns("a,b")))
	check(source, int32(2))
	check(fx.Must(source.PinSchema()), int64(2))
	check(fx.Must(rangeio.From(folder, rangeio.WithMergeSchemas())), int64(2))
	check(fx.Must(rangeio.From(folder, rangeio.WithSchema(schema("long")))), int64(2))
	var printed struct{ Name string }
	fx.Must(0, json.Unmarshal([]byte(fx.Must(source.AvroSchema())), &printed))
	fx.Equal(t, printed.Name, "R")
}

func TestPartitionColumnsKeepTheirTypeInEachPiece(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[{"name":"id","type":"long"}]}`
	lake := t.TempDir()
	for _, folder := range []string{"shop=007", "shop=8"} {
		fx.Must(0, os.Mkdir(filepath.Join(lake, folder), 0o700))
		fx.Must(0, os.WriteFile(filepath.Join(lake, folder, "a.avro"), fx.Container(schema, 1, fx.Binary(1)), 0o600))
	}
	pieces := fx.Must(fx.Must(rangeio.From(lake, rangeio.WithPartitionColumns())).Split(1 << 20))
	got := fx.Must(fx.Collect(rangeio.Records[map[string]any](open(t, pieces[1]))))
	fx.Equal(t, got, []map[string]any{{"id": int64(1), "shop": "8"}})
}
