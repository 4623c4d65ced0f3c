//go:build !race

// Package leaks tests in a process of its own, and without the race detector, whose memory only grows.
package leaks

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"testing"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/arrowio"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

type usage struct{ peakBytes, heapBytes, descriptors int64 }

func measure() usage {
	// Cleanups run after one collection, and what they let go of is freed by the next.
	for range 3 {
		runtime.GC()
		runtime.Gosched()
	}
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	var process syscall.Rusage
	fx.Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &process))
	if runtime.GOOS != "darwin" {
		process.Maxrss *= 1024
	}
	return usage{int64(process.Maxrss), int64(heap.HeapAlloc), int64(len(fx.Must(os.ReadDir("/dev/fd"))))}
}

func TestCyclesLeaveMemoryAndDescriptorsFlat(t *testing.T) {
	const schema = `{"type": "record", "name": "R", "fields": [{"name": "name", "type": "string"}]}`
	file := fx.Container(schema, 2, fx.Binary("a", "b"))
	path, refusal := fx.Write(t, "a.avro", file), errors.New("refused")
	sources := []func() (*rangeio.Source, error){
		func() (*rangeio.Source, error) { return rangeio.From(path, rangeio.WithThreads(2)) },
		func() (*rangeio.Source, error) { return rangeio.FromBytes(bytes.Clone(file)) },
		func() (*rangeio.Source, error) {
			return rangeio.FromReaderAt("a", bytes.NewReader(file), int64(len(file)))
		},
	}
	cycle := func(round int) {
		source := fx.Must(sources[round%len(sources)]())
		reader := fx.Must(source.Reader(t.Context()))
		defer reader.Close()
		switch round % 5 {
		case 0:
			fx.Equal(t, len(fx.Must(fx.Collect(arrowio.Batches(reader)))), 1)
		case 1:
			fx.Equal(t, len(fx.Must(fx.Collect(reader.JSON(rangeio.JSONPlain)))), 2)
			refuse := func(string) (rangeio.Content, error) { return rangeio.Content{}, refusal }
			broken := fx.Must(rangeio.FromFiles([]rangeio.FileInfo{{Path: "a", Size: 9}}, refuse))
			fx.Is(t, fx.Second(broken.Header()), refusal)
		default:
			fx.Is(t, reader.Decode(new(struct{ Name string })), nil)
			fx.Must(reader.Checkpoint())
		}
		if round%100 == 0 {
			scan := fx.Must(source.Scan(context.Background()))
			defer scan.Close()
			fx.Equal(t, len(fx.Must(fx.Collect(arrowio.Batches(scan)))), 1)
		}
	}
	// Regular collections keep the sources that wait for one from hiding a small leak.
	run := func(cycles int) usage {
		for round := range cycles {
			if cycle(round); round%500 == 0 {
				runtime.GC()
			}
		}
		return measure()
	}
	// The allocators take a varying time to settle, but a leak grows in every round.
	before := run(10_000)
	for range 8 {
		after := run(40_000)
		t.Logf("before %+v, after %+v", before, after)
		fx.Equal(t, after.descriptors, before.descriptors)
		if after.peakBytes-before.peakBytes < 2<<20 && after.heapBytes-before.heapBytes < 400<<10 {
			return
		}
		before = after
	}
	t.Error("memory kept growing")
}
