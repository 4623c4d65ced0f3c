// This is the code of docs/using/beam-go.md, which manual_test.go runs.

package beamio_test

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/beamio"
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

func listZones(ctx context.Context, glob, output string) error {
	pipeline, s := beam.NewPipelineWithRoot()
	trips := beamio.Read(s, glob, reflect.TypeFor[Trip](), rangeio.WithColumns("id", "zone"))
	textio.Write(s, output, beam.ParDo(s, formatTrip, trips))
	_, err := prism.Execute(ctx, pipeline)
	return err
}
