// Package manual tests the Go in the project's pages.
package manual

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestEverySampleIsRun(t *testing.T) {
	fx.HoldsSamples(t, "samples_test.go", "README.md")
	fx.HoldsSamples(t, "samples_test.go", "docs/using/go.md")
}

// printed runs a sample beside a folder of two copies of the trips, and gives the lines that it prints.
func printed(t *testing.T, sample func(context.Context) error) []string {
	t.Chdir(t.TempDir())
	fx.Is(t, os.Mkdir("trips", 0o700), nil)
	for _, path := range []string{"trips/a.avro", "trips/b.avro"} {
		fx.Is(t, os.WriteFile(path, fx.TripsFile(), 0o600), nil)
	}
	output, original := fx.Must(os.Create("output")), os.Stdout
	defer output.Close()
	os.Stdout = output
	err := sample(t.Context())
	os.Stdout = original
	fx.Is(t, err, nil)
	return strings.Split(strings.TrimSpace(string(fx.Must(os.ReadFile("output")))), "\n")
}

func open(t *testing.T, source *rangeio.Source) *rangeio.Reader {
	reader := fx.Must(source.Reader(t.Context()))
	t.Cleanup(func() { reader.Close() })
	return reader
}

// afterOneTrip gives a reader of one file, which has handed over the first trip.
func afterOneTrip(t *testing.T) *rangeio.Reader {
	reader := open(t, fx.Must(rangeio.From(fx.Write(t, "trips.avro", fx.TripsFile()))))
	fx.Is(t, reader.Decode(new(Trip)), nil)
	return reader
}

func idsLeft(reader *rangeio.Reader) (ids []int64, err error) {
	trips, err := fx.Collect(rangeio.Records[Trip](reader))
	for _, trip := range trips {
		ids = append(ids, trip.ID)
	}
	return ids, err
}

func idsOf(t *testing.T, source *rangeio.Source) []int64 { return fx.Must(idsLeft(open(t, source))) }

func TestTheReadme(t *testing.T) {
	lines := printed(t, printFares)
	fx.Equal(t, len(lines), 2*fx.Trips)
	fx.Equal(t, lines[:2], []string{"5.75", "6.5"})
}

func TestReading(t *testing.T) {
	lines := printed(t, printPositions)
	fx.Equal(t, len(lines), 2*fx.Trips)
	fx.Equal(t, lines[0], fmt.Sprint(1, fx.Must(fx.Must(rangeio.From("trips/a.avro")).Header()).Size))
}

func TestSplitting(t *testing.T) {
	reader, queue := afterOneTrip(t), make(chan *rangeio.Source, 1)
	fx.Is(t, share(reader, queue), nil)
	fx.Equal(t, len(queue), 1)
	fx.Equal(t, append(fx.Must(idsLeft(reader)), idsOf(t, <-queue)...), fx.Span(2, fx.Trips+1))
}

func TestCheckpoint(t *testing.T) {
	fx.Equal(t, idsOf(t, fx.Must(resume(afterOneTrip(t)))), fx.Span(2, fx.Trips+1))
}

// bucket is the client that the page leaves to its reader. It holds one object.
type bucket struct{ only object }

type object struct {
	io.ReaderAt
	Name, ETag string
	Size       int64
}

func (b bucket) List() []object              { return []object{b.only} }
func (b bucket) Open(string) (object, error) { return b.only, nil }
func (object) Close() error                  { return nil }

func TestStorage(t *testing.T) {
	file := bytes.NewReader(fx.TripsFile())
	source := fx.Must(fromBucket(bucket{object{file, "2026/01.avro", "etag-1", file.Size()}}))
	fx.Equal(t, idsOf(t, source), fx.Span(1, fx.Trips+1))
}

func TestArrow(t *testing.T) {
	rows := 0
	sample := func(ctx context.Context) error { return printRows(ctx, fx.Must(rangeio.From("trips"))) }
	for _, line := range printed(t, sample) {
		rows += fx.Must(strconv.Atoi(line))
	}
	fx.Equal(t, rows, 2*fx.Trips)
}

func TestTheLog(t *testing.T) {
	twice := func(ctx context.Context) error {
		fx.Must(0, orderAndBill(ctx))
		return orderAndBill(ctx)
	}
	// Without the commit, the second run would get both orders.
	fx.Equal(t, printed(t, twice), []string{"1 messages", "1 messages"})
}

// flaky gives short reads, and times out once in the file's second half.
type flaky struct {
	*bytes.Reader
	hasFailed bool
}

func (f *flaky) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset > f.Size()/2 && !f.hasFailed {
		f.hasFailed = true
		return 0, os.ErrDeadlineExceeded
	}
	return f.Reader.ReadAt(buffer[:min(len(buffer), 1000)], offset)
}

func TestErrors(t *testing.T) {
	file := fx.TripsFile()
	reader := open(t, fx.Must(rangeio.FromReaderAt("flaky", &flaky{Reader: bytes.NewReader(file)}, int64(len(file)))))
	ids, err := idsLeft(reader)
	fx.Is(t, err, rangeio.ErrIO)
	fx.Equal(t, append(ids, idsOf(t, fx.Must(retry(reader, err)))...), fx.Span(1, fx.Trips+1))

	reader = open(t, fx.Must(rangeio.FromBytes(file[:len(file)-1])))
	fx.Is(t, fx.Second(retry(reader, fx.Second(idsLeft(reader)))), rangeio.ErrDamaged)
}
