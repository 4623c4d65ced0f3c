package rangeio

// #include <rangeio.h>
// #include <stdlib.h>
import "C"

import (
	"context"
	"runtime"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

func init() { bridge.Decode, bridge.NextDecoded = decodePayloads, nextDecoded }

// Decoder decodes messages that each hold one Avro record: in the single-object encoding, in Confluent's framing, or
// bare. The package arrowio gives its batches. Goroutines that share it take turns.
type Decoder struct {
	handle handle
	native *C.rangeio_decoder
	turn   sync.Mutex
}

// WithWriterSchema gives a decoder a schema that messages were written with, as JSON text. Each use adds one.
func WithWriterSchema(json string) Option { return Option{"writer_schema", json} }

// WithSchemaRegistry names a registry with Confluent's API, for a decoder, a subscriber or an import.
func WithSchemaRegistry(url string) Option { return Option{"schema_registry", url} }

// NewDecoder gives a decoder, which the caller closes. It reads the files that the options name, and asks a registry
// only when it needs to.
func NewDecoder(options ...Option) (*Decoder, error) {
	var texts cStrings
	defer texts.free()
	given := C.rangeio_decoder_options_new()
	defer C.rangeio_decoder_options_free(given)
	set := func(key, value *C.char, e errorOut) status {
		return C.rangeio_decoder_options_set(given, key, value, e)
	}
	if err := setEach(options, &texts, set); err != nil {
		return nil, err
	}
	var native *C.rangeio_decoder
	if err := call(func(e errorOut) status { return C.rangeio_decoder_new(given, &native, e) }); err != nil {
		return nil, err
	}
	decoder := &Decoder{native: native}
	decoder.handle.start(func() { C.rangeio_decoder_free(native) })
	return decoder, nil
}

// Damage lists the messages that the latest call skipped. Each Start is the index of a payload.
func (d *Decoder) Damage() (skipped []Damage, err error) {
	err = d.use(func() (err error) {
		skipped, err = collectDamage(func(index C.size_t, out *C.rangeio_damage, e errorOut) status {
			return C.rangeio_decoder_damage(d.native, index, out, e)
		})
		return err
	})
	return skipped, err
}

// Close waits for running calls, and frees the decoder. Its batches stay valid. It always returns nil.
func (d *Decoder) Close() error {
	d.handle.shut(func() {})
	return nil
}

func (d *Decoder) use(work func() error) error {
	return d.handle.use(func() error {
		d.turn.Lock()
		defer d.turn.Unlock()
		return work()
	})
}

func decodePayloads(ctx context.Context, decoder any, payloads [][]byte, take bridge.PairImporter) error {
	d := decoder.(*Decoder)
	if d == nil {
		return newError(ErrInvalidArgument, "the decoder is nil")
	}
	if err := checkContext(ctx); err != nil {
		return err
	}
	list, free := nativePayloads(payloads)
	defer free()
	done := cgo.NewHandle(ctx.Done())
	defer done.Delete()
	var pins runtime.Pinner
	defer pins.Unpin()
	pins.Pin(&done)
	var batch C.struct_ArrowArray
	var schema C.struct_ArrowSchema
	err := d.use(func() error {
		return call(func(e errorOut) status {
			if result := C.rangeio_decoder_set_cancel(d.native, isCancelled, unsafe.Pointer(&done), e); result < 0 {
				return result
			}
			return C.rangeio_decoder_decode(d.native, unsafe.SliceData(list), C.size_t(len(list)), &batch, &schema, e)
		})
	})
	if err != nil {
		return blameContext(ctx, err)
	}
	return handOver(func(batch unsafe.Pointer) error { return take(batch, unsafe.Pointer(&schema)) }, unsafe.Pointer(&batch))
}

// nativePayloads copies them into one block, which costs less than pinning each.
func nativePayloads(payloads [][]byte) (list []C.rangeio_bytes, free func()) {
	total := 1
	for _, payload := range payloads {
		total += len(payload)
	}
	block := C.malloc(C.size_t(total))
	rest := unsafe.Slice((*byte)(block), total)
	list = make([]C.rangeio_bytes, len(payloads))
	for i, payload := range payloads {
		if payload != nil {
			list[i] = C.rangeio_bytes{data: (*C.uint8_t)(&rest[0]), size: C.size_t(len(payload))}
			rest = rest[copy(rest, payload):]
		}
	}
	return list, func() { C.free(block) }
}

// nextDecoded imports the schema first, so that one which arrow-go refuses costs no messages.
func nextDecoded(ctx context.Context, subscriber any, takeSchema, takeBatch bridge.Importer) error {
	s := subscriber.(*Subscriber)
	if s == nil {
		return newError(ErrInvalidArgument, "the subscriber is nil")
	}
	return s.blameClose(ctx, s.run(ctx, func(native *C.rangeio_subscriber) error {
		var schema C.struct_ArrowSchema
		var batch C.struct_ArrowArray
		if err := call(func(e errorOut) status { return C.rangeio_subscriber_arrow_schema(native, -1, &schema, e) }); err != nil {
			return err
		}
		if err := handOver(takeSchema, unsafe.Pointer(&schema)); err != nil {
			return err
		}
		if err := call(func(e errorOut) status { return C.rangeio_subscriber_next_batch(native, -1, &batch, e) }); err != nil {
			return err
		}
		err := handOver(takeBatch, unsafe.Pointer(&batch))
		if err != nil {
			s.undelivered.Store(true)
		}
		return err
	}))
}

// TakeDamage takes the reports of messages that were skipped since the last call. Each Start is an offset, and the Path
// of its Cause is TOPIC/PARTITION.
func (s *Subscriber) TakeDamage() (skipped []Damage, err error) {
	err = s.handle.use(func() (err error) {
		skipped, err = collectDamage(func(_ C.size_t, out *C.rangeio_damage, e errorOut) status {
			return C.rangeio_subscriber_take_damage(s.native, out, e)
		})
		return err
	})
	return skipped, err
}

func collectDamage(find func(C.size_t, *C.rangeio_damage, errorOut) status) ([]Damage, error) {
	return collect(func(index C.size_t) (Damage, error) {
		var report C.rangeio_damage
		if err := call(func(e errorOut) status { return find(index, &report, e) }); err != nil {
			return Damage{}, err
		}
		return Damage{Start: int64(report.start), End: int64(report.end), Cause: takeError(report.cause)}, nil
	})
}
