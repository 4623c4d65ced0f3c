package beamio_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestEverySampleIsRun(t *testing.T) {
	fx.HoldsSamples(t, "example_test.go", "docs/using/beam-go.md")
}

func TestTheManualsPipelineRuns(t *testing.T) {
	input, output := fx.Write(t, "trips.avro", fx.TripsFile()), filepath.Join(t.TempDir(), "zones.csv")
	fx.Equal(t, listZones(t.Context(), input, output), nil)
	lines := slices.Sorted(strings.Lines(string(fx.Must(os.ReadFile(output)))))
	fx.Equal(t, len(lines), fx.Trips)
	fx.Equal(t, lines[:2], []string{"1,Old Town\n", "10,Harbour\n"})
}
