package main

import (
	"bufio"
	"context"
	"io"
	"os"

	hamba "github.com/hamba/avro/v2"
	hambaocf "github.com/hamba/avro/v2/ocf"
	"github.com/klauspost/compress/zstd"
	twmb "github.com/twmb/avro"
	twmbocf "github.com/twmb/avro/ocf"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/arrowio"
)

// Each decodes every record into the one target, and calls visit after each.
var structReaders = map[string]func(job request, target any, visit func()) error{
	"rangeio": readRangeio,
	"twmb":    readTwmb,
	"hamba":   readHamba,
}

// It spares the peers small reads, and lets the reads of whole blocks pass it by.
const peerBuffer = 16 << 10

func (r request) source() (*rangeio.Source, error) {
	options := []rangeio.Option{rangeio.WithThreads(r.Threads)}
	if r.Columns != nil {
		options = append(options, rangeio.WithOption("columns", *r.Columns))
	}
	if r.BatchRows != nil {
		options = append(options, rangeio.WithBatchRows(*r.BatchRows))
	}
	return rangeio.From(r.Path, options...)
}

func drain(decode func(any) error, target any, visit func()) error {
	for {
		if err := decode(target); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		visit()
	}
}

func readRangeio(job request, target any, visit func()) error {
	source, err := job.source()
	if err != nil {
		return err
	}
	reader, err := source.Reader(context.Background())
	if err != nil {
		return err
	}
	defer reader.Close()
	return drain(reader.Decode, target, visit)
}

func readTwmb(job request, target any, visit func()) error {
	file, err := os.Open(job.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	var options []twmbocf.ReaderOpt
	if job.Columns != nil {
		options = append(options, twmbocf.WithDecodeOpts(twmb.SkipUnknown()))
	}
	reader, err := twmbocf.NewReader(bufio.NewReaderSize(file, peerBuffer), options...)
	if err != nil {
		return err
	}
	defer reader.Close()
	return drain(reader.Decode, target, visit)
}

// hamba passes over the fields that the struct lacks. Its configuration caches decoders, so it is kept.
var hambaConfig = hamba.Config{MaxByteSliceSize: -1}.Freeze()

func readHamba(job request, target any, visit func()) error {
	file, err := os.Open(job.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := hambaocf.NewDecoder(bufio.NewReaderSize(file, peerBuffer),
		hambaocf.WithDecoderConfig(hambaConfig),
		hambaocf.WithDecoderSchemaCache(new(hamba.SchemaCache)),
		hambaocf.WithZStandardDecoderOptions(zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false)))
	if err != nil {
		return err
	}
	defer reader.Close()
	for reader.HasNext() {
		if err := reader.Decode(target); err != nil {
			return err
		}
		visit()
	}
	return reader.Error()
}

func scanBatches(job request) (rows int64, err error) {
	source, err := job.source()
	if err != nil {
		return 0, err
	}
	scan, err := source.Scan(context.Background())
	if err != nil {
		return 0, err
	}
	defer scan.Close()
	for batch, err := range arrowio.Batches(scan) {
		if err != nil {
			return 0, err
		}
		rows += batch.NumRows()
	}
	return rows, nil
}
