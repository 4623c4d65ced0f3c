package beamio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/avroio"
	"github.com/linkedin/goavro/v2"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

// sample is what both readers can fill from the files that Java wrote.
type sample struct {
	ID     int64            `json:"id"`
	Small  int32            `json:"small"`
	Flag   bool             `json:"flag"`
	Ratio  float32          `json:"ratio"`
	Name   string           `json:"name"`
	Raw    []byte           `json:"raw"`
	Suit   string           `json:"suit"`
	At     time.Time        `json:"at"`
	Counts map[string]int64 `json:"counts"`
}

// sampleRest has the fields that avroio gives in another form.
type sampleRest struct {
	ID    int64
	Fare  *float64
	Code  [2]byte
	Price string
	Stops []fx.Stop
}

func init() {
	beam.RegisterType(reflect.TypeFor[sample]())
	beam.RegisterType(reflect.TypeFor[sampleRest]())
}

func runAvroio[T any](t *testing.T, glob string) (outcome[T], error) {
	return run[T](t.Context(), func(s beam.Scope) beam.PCollection { return avroio.Read(s, glob, reflect.TypeFor[T]()) })
}

func TestStructsEqualThoseOfAvroio(t *testing.T) {
	folder, count := t.TempDir(), 0
	// These are the codecs that avroio reads.
	for _, name := range []string{"null.avro", "deflate.avro", "snappy.avro"} {
		data := fx.Must(os.ReadFile(filepath.Join("..", "testdata", "java", name)))
		fx.Must(0, os.WriteFile(filepath.Join(folder, name), data, 0o600))
		for info, err := range fx.Must(rangeio.FromBytes(data)).Blocks() {
			count += int(fx.Must(info, err).Records)
		}
	}
	byID := func(out outcome[sample], err error) []sample {
		return slices.SortedFunc(slices.Values(fx.Must(out, err).records),
			func(a, b sample) int { return cmp.Compare(a.ID, b.ID) })
	}
	glob := filepath.Join(folder, "*.avro")
	ours := byID(runRead[sample](t, glob, inPiecesOf(500)...))
	fx.Equal(t, len(ours), count)
	fx.Equal(t, ours, byID(runAvroio[sample](t, glob)))
}

func TestJSONEqualsThatOfAvroio(t *testing.T) {
	var file bytes.Buffer
	writer := fx.Must(goavro.NewOCFWriter(goavro.OCFConfig{W: &file, CompressionName: "snappy", Schema: `{
		"type": "record", "name": "Visit", "fields": [
			{"name": "id", "type": "long"}, {"name": "tip", "type": ["null", "double"]},
			{"name": "tags", "type": {"type": "array", "items": "string"}}]}`}))
	for id := range 200 {
		visit := map[string]any{"id": id, "tip": nil, "tags": []any{"<é\n\">", fmt.Sprint(id)}}
		if id%3 != 0 {
			visit["tip"] = goavro.Union("double", float64(id)/8)
		}
		fx.Must(0, writer.Append([]any{visit}))
	}
	// The two order keys and escape text differently.
	normalised := func(lines []string) []string {
		for index, line := range lines {
			var value any
			fx.Must(0, json.Unmarshal([]byte(line), &value))
			lines[index] = string(fx.Must(json.Marshal(value)))
		}
		return slices.Sorted(slices.Values(lines))
	}
	path := put(t, streamed, file.Bytes()).path
	ours := normalised(sortedLines(runRead[string](t, path, inPiecesOf(500)...)))
	fx.Equal(t, len(ours), 200)
	fx.Equal(t, ours, normalised(sortedLines(runAvroio[string](t, path))))
}

func TestUnionsDecimalsAndNestedRecordsSurviveBeamsCoder(t *testing.T) {
	records := fx.Must(runRead[sampleRest](t, put(t, direct, fx.Samples(50)).path, inPiecesOf(900)...)).records
	fx.Equal(t, len(records), 50)
	slices.SortFunc(records, func(a, b sampleRest) int { return cmp.Compare(a.ID, b.ID) })
	for id, record := range records {
		want := fx.NewSample(id)
		fx.Equal(t, record, sampleRest{want.ID, want.Fare, want.Code, want.Price.FloatString(2), want.Stops})
	}
}

func TestColumnsAreProjected(t *testing.T) {
	path := put(t, streamed, fx.Samples(2)).path
	fx.Equal(t, sortedLines(runRead[string](t, path, rangeio.WithColumns("fare", "id"), WithJSONStyle(rangeio.JSONPlain))),
		[]string{`{"fare":1.5,"id":1}`, `{"fare":null,"id":0}`})
	fx.Says(t, fx.Second(runRead[string](t, path, rangeio.WithColumns("fair"))), "fair")
}

func TestAReaderSchemaIsResolved(t *testing.T) {
	const schema = `{"type": "record", "name": "Row", "fields": [
		{"name": "text", "aliases": ["note"], "type": "string"}, {"name": "id", "type": ["null", "long"]},
		{"name": "added", "type": "int", "default": 7}]}`
	path := put(t, direct, rows(10, 1)).path
	var want []string
	for id := range 10 {
		want = append(want, fmt.Sprintf(`{"text":"n","id":{"long":%d},"added":7}`, id))
	}
	fx.Equal(t, sortedLines(runRead[string](t, path, append(inPiecesOf(20), rangeio.WithSchema(schema))...)), want)
	withoutDefault := rangeio.WithSchema(strings.Replace(schema, `, "default": 7`, "", 1))
	fx.Says(t, fx.Second(runRead[string](t, path, withoutDefault)), "added")
}

func TestSchemasAreMergedAcrossFiles(t *testing.T) {
	putAt(t, "streamed://merged/a.avro", fx.Container(rowSchema, 1, fx.Binary(1, "one")))
	putAt(t, "streamed://merged/b.avro", fx.Container(strings.Replace(rowSchema, "note", "zone", 1), 1, fx.Binary(2, "two")))
	fx.Equal(t,
		sortedLines(runRead[string](t, "streamed://merged/*", rangeio.WithMergeSchemas(), WithJSONStyle(rangeio.JSONPlain))),
		[]string{`{"id":1,"note":"one","zone":null}`, `{"id":2,"note":null,"zone":"two"}`})
}
