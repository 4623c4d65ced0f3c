package arrowio_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/arrowio"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func samples(count int, options ...rangeio.Option) *rangeio.Source {
	return fx.Must(rangeio.FromBytes(fx.Samples(count), options...))
}

func open(t *testing.T, source *rangeio.Source) *rangeio.Reader {
	reader := fx.Must(source.Reader(t.Context()))
	t.Cleanup(func() { reader.Close() })
	return reader
}

func scan(t *testing.T, source *rangeio.Source) *rangeio.Scan {
	scan := fx.Must(source.Scan(t.Context()))
	t.Cleanup(func() { scan.Close() })
	return scan
}

func idsOf[I arrowio.Input](input I) ([]int64, error) {
	var ids []int64
	for batch, err := range arrowio.Batches(input) {
		if err != nil {
			return ids, err
		}
		ids = append(ids, batch.Column(0).(*array.Int64).Int64Values()...)
	}
	return ids, nil
}

func TestValuesOfAJavaFileOutliveTheirReader(t *testing.T) {
	source := fx.Must(rangeio.From("../testdata/java/deflate.avro"))
	reader := open(t, source)
	var kept []arrow.RecordBatch
	for batch, err := range arrowio.Batches(reader) {
		fx.Must(batch, err).Retain()
		defer batch.Release()
		kept = append(kept, batch)
	}
	reader.Close()
	runtime.GC()
	fx.Equal(t, len(kept), 1)
	fx.Equal(t, kept[0].Schema().Equal(fx.Must(arrowio.Schema(source))), true)
	var got []string
	for _, column := range kept[0].Columns() {
		got = append(got, column.ValueStr(5))
	}
	fx.Equal(t, got, []string{
		"5", "-5000", "false", "1.25", "7.5", "Zürich 🚕 5", "AAU=", "Bf8=", "SPADE",
		"1969-12-06T23:59:59.999975Z", "-3.74",
		`[{"zone":"zone 5"}]`, `[{"key":"key 0","value":5497558138880}]`, `{"int":null,"string":"odd"}`,
	})
}

func TestEveryKindOfColumnImports(t *testing.T) {
	for schema, payload := range map[string][]byte{
		`"null"`:                               nil,
		`"string"`:                             fx.Binary(""),
		`{"type": "array", "items": "string"}`: fx.Binary(0),
		`{"type": "record", "name": "R", "fields": []}`:                                     nil,
		`{"type": "int", "logicalType": "date"}`:                                            fx.Binary(1),
		`{"type": "int", "logicalType": "time-millis"}`:                                     fx.Binary(1),
		`{"type": "bytes", "logicalType": "decimal", "precision": 60}`:                      fx.Binary("\x01"),
		`{"type": "fixed", "name": "F", "size": 16, "logicalType": "uuid"}`:                 make([]byte, 16),
		`{"type": "fixed", "name": "F", "size": 12, "logicalType": "duration"}`:             make([]byte, 12),
		`{"type": "record", "name": "R", "fields": [{"name": "r", "type": ["null", "R"]}]}`: fx.Binary(1, 0),
	} {
		t.Run(schema, func(t *testing.T) {
			var rows int64
			source := fx.Must(rangeio.FromBytes(fx.Container(schema, 1, payload)))
			for batch, err := range arrowio.Batches(open(t, source)) {
				fx.Is(t, err, nil)
				rows += batch.NumRows()
			}
			fx.Equal(t, rows, 1)
		})
	}
}

func TestScanKeepsOrderOnAnyThreads(t *testing.T) {
	file := fx.Samples(5000)
	for _, threads := range []int{1, 4} {
		options := []rangeio.Option{rangeio.WithThreads(threads), rangeio.WithBatchBytes(9000)}
		source := fx.Must(rangeio.FromReaderAt("a", bytes.NewReader(file), int64(len(file)), options...))
		running := scan(t, source)
		fx.Equal(t, fx.Must(idsOf(running)), fx.Span(0, 5000))
		totals := fx.Must(running.Progress())
		fx.Equal(t, totals.Records == 5000 && totals.Bytes > int64(len(file))/2, true)
	}
}

func TestSplitAndCheckpointBetweenBatches(t *testing.T) {
	reader := open(t, samples(200, rangeio.WithBatchRows(20)))
	batches := fx.Must(arrowio.NewRecordReader(reader))
	defer batches.Release()
	fx.Equal(t, batches.Next(), true)
	rows := batches.RecordBatch().NumRows()
	fx.Equal(t, fx.Must(idsOf(open(t, fx.Must(reader.Checkpoint())))), fx.Span(rows, 200))
	fx.Equal(t, fx.Must(idsOf(open(t, fx.Must(reader.CheckpointAt(7))))), fx.Span(7, 200))
	fx.Is(t, reader.Decode(new(any)), rangeio.ErrInvalidArgument)
	rest := fx.Must(reader.SplitRemainderAt(0.5, 7))
	fx.Equal(t, append(fx.Must(idsOf(reader)), fx.Must(idsOf(open(t, rest)))...), fx.Span(rows, 200))
	fx.Equal(t, batches.Next(), false)
	fx.Is(t, batches.Err(), nil)
}

func TestScanFailsAtDamageOrReportsIt(t *testing.T) {
	file := fx.Samples(50)
	block := fx.Must(fx.Collect(fx.Must(rangeio.FromBytes(file)).Blocks()))[2]
	file[block.Offset] -= 2
	fx.Is(t, fx.Second(idsOf(scan(t, fx.Must(rangeio.FromBytes(file))))), rangeio.ErrDamaged)
	skipping := scan(t, fx.Must(rangeio.FromBytes(file, rangeio.WithSkipDamage())))
	fx.Equal(t, fx.Must(idsOf(skipping)), slices.Concat(fx.Span(0, 20), fx.Span(30, 50)))
	skipping.Close()
	fx.Equal(t, len(skipping.Damage()), 1)
	fx.Equal(t, skipping.Damage()[0].Start, block.Offset)
}

func manyFiles(onOpen func(path string)) *rangeio.Source {
	file := fx.Samples(30)
	var files []rangeio.FileInfo
	for i := range 40 {
		files = append(files, rangeio.FileInfo{Path: fmt.Sprint(i), Size: int64(len(file))})
	}
	return fx.Must(rangeio.FromFiles(files, func(path string) (rangeio.Content, error) {
		onOpen(path)
		return rangeio.Content{Reader: bytes.NewReader(file), Size: int64(len(file))}, nil
	}, rangeio.WithThreads(4)))
}

func TestStoragePanicsOnAScanThread(t *testing.T) {
	own := errors.New("own error")
	ids, err := idsOf(scan(t, manyFiles(func(path string) {
		if path == "20" {
			panic(own)
		}
	})))
	fx.Is(t, err, rangeio.ErrIO, own)
	fx.Equal(t, len(ids), 20*30)
}

func TestScanIsCancelledOrClosedMidway(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled := fx.Must(manyFiles(func(path string) {
		if path == "20" {
			cancel()
		}
	}).Scan(ctx))
	defer cancelled.Close()
	fx.Is(t, fx.Second(idsOf(cancelled)), rangeio.ErrCancelled, context.Canceled)

	source := manyFiles(func(string) { runtime.Gosched() })
	for round := range 100 {
		running := scan(t, source)
		var reading sync.WaitGroup
		reading.Go(func() {
			if ids, err := idsOf(running); len(ids) != 40*30 && !errors.Is(err, rangeio.ErrClosed) {
				t.Errorf("%d records, and then %v", len(ids), err)
			}
		})
		for fx.Must(running.Progress()).Records < int64(round*10) {
			runtime.Gosched()
		}
		fx.Is(t, errors.Join(running.Close(), running.Close()), nil)
		reading.Wait()
		fx.Is(t, fx.Second(idsOf(running)), rangeio.ErrClosed)
		fx.Is(t, fx.Second(running.Progress()), rangeio.ErrClosed)
	}
}

func TestNilInputIsAnError(t *testing.T) {
	fx.Is(t, fx.Second(arrowio.Schema(nil)), rangeio.ErrInvalidArgument)
	fx.Is(t, fx.Second(idsOf((*rangeio.Reader)(nil))), rangeio.ErrInvalidArgument)
	fx.Is(t, fx.Second(idsOf((*rangeio.Scan)(nil))), rangeio.ErrInvalidArgument)
}
