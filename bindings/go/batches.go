package rangeio

// #include <rangeio.h>
import "C"

import (
	"unsafe"

	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

func init() { bridge.Schema, bridge.NextBatch = exportSchema, exportBatch }

func exportSchema(input any, take bridge.Importer) (err error) {
	source, _ := input.(*Source)
	if reader, _ := input.(*Reader); reader != nil {
		if source, err = reader.Source(); err != nil {
			return err
		}
	} else if scan, _ := input.(*Scan); scan != nil {
		source = scan.source
	}
	var schema C.struct_ArrowSchema
	err = source.call(func(n nativeSource, e errorOut) status { return C.rangeio_source_arrow_schema(n, &schema, e) })
	if err != nil {
		return err
	}
	return handOver(take, unsafe.Pointer(&schema))
}

func exportBatch(input any, take bridge.Importer) error {
	if reader, ok := input.(*Reader); ok {
		return reader.nextBatch(take, func(out *C.struct_ArrowArray, e errorOut) status {
			return C.rangeio_reader_next_batch(reader.native, out, nil, e)
		})
	}
	scan := input.(*Scan)
	return scan.nextBatch(take, func(out *C.struct_ArrowArray, e errorOut) status {
		return C.rangeio_scan_next_batch(scan.native, out, nil, e)
	})
}

// nextBatch imports within the turn, so that a batch which cannot be imported is not counted as taken.
func (t *turns) nextBatch(take bridge.Importer, next func(*C.struct_ArrowArray, errorOut) status) error {
	if err := t.begin(asBatches); err != nil {
		return err
	}
	var batch C.struct_ArrowArray
	err := t.call(func(e errorOut) status { return next(&batch, e) })
	rows := int64(batch.length)
	if err == nil {
		err = handOver(take, unsafe.Pointer(&batch))
	}
	return t.finish(rows, err)
}

func handOver(take bridge.Importer, exported unsafe.Pointer) (err error) {
	// arrow-go panics at some types that it has no form for.
	defer func() {
		if value := recover(); value != nil {
			err = newError(ErrUnrepresentable, "arrow-go cannot import the data: %v", value)
		}
	}()
	if err := take(exported); err != nil {
		return newError(ErrUnrepresentable, "arrow-go cannot import the data: %w", err)
	}
	return nil
}
