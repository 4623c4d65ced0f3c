package beamio_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/beamio"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

type Trip struct {
	ID   int64  `avro:"id"`
	Zone string `avro:"zone"`
}

func formatTrip(trip Trip) string { return fmt.Sprintf("%d,%s", trip.ID, trip.Zone) }

func init() {
	beam.RegisterType(reflect.TypeFor[Trip]())
	register.Function1x1(formatTrip)
}

// listZones runs after beam.Init.
func listZones(ctx context.Context, glob, output string) error {
	pipeline, s := beam.NewPipelineWithRoot()
	trips := beamio.Read(s, glob, reflect.TypeFor[Trip](), rangeio.WithColumns("id", "zone"))
	textio.Write(s, output, beam.ParDo(s, formatTrip, trips))
	_, err := prism.Execute(ctx, pipeline)
	return err
}

func TestTheManualsPipelineRuns(t *testing.T) {
	const schema = `{"type": "record", "name": "Trip", "fields": [
		{"name": "id", "type": "long"}, {"name": "seats", "type": "int"}, {"name": "zone", "type": "string"}]}`
	input := fx.Write(t, "trips.avro", fx.Container(schema, 1, fx.Binary(7, 4, "Harbour")))
	output := filepath.Join(t.TempDir(), "zones.csv")
	fx.Equal(t, listZones(t.Context(), input, output), nil)
	fx.Equal(t, string(fx.Must(os.ReadFile(output))), "7,Harbour\n")
}

func TestTheManualsCodeIsInThisFile(t *testing.T) {
	manual, code := fx.Must(os.ReadFile("../../../docs/beam-go.md")), fx.Must(os.ReadFile("example_test.go"))
	samples := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(manual, -1)
	fx.Equal(t, len(samples) > 0, true)
	for _, sample := range samples {
		if !strings.Contains(string(code), string(sample[1])) {
			t.Errorf("no test runs this:\n%s", sample[1])
		}
	}
}
