package arrowio

import (
	"context"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	"github.com/rangeio/rangeio/bindings/go/internal/bridge"
)

// Decode gives a batch, which the caller releases, with a row for each payload that is not skipped. A nil payload is a
// tombstone, and gives a row of nulls. After an error, the decoder stays usable.
func Decode(ctx context.Context, decoder *rangeio.Decoder, payloads [][]byte) (arrow.RecordBatch, error) {
	var reader recordReader
	err := bridge.Decode(ctx, decoder, payloads, func(batch, schema unsafe.Pointer) error {
		defer cdata.ReleaseCArrowArray((*cdata.CArrowArray)(batch))
		if err := reader.importSchema(schema); err != nil {
			return err
		}
		return reader.importBatch(batch)
	})
	return reader.batch, err
}

// NextBatch gives the next messages of a subscriber that has the option "decode" as a batch, which the caller releases.
// It waits and ends as [rangeio.Subscriber.Next] does.
//
// A batch ends before a message that cannot be decoded, and the next call fails there, so a commit never passes it.
// If damage is skipped, a batch may have no rows.
func NextBatch(ctx context.Context, subscriber *rangeio.Subscriber) (arrow.RecordBatch, error) {
	var reader recordReader
	err := bridge.NextDecoded(ctx, subscriber, reader.importSchema, reader.importBatch)
	return reader.batch, err
}

func (r *recordReader) importSchema(exported unsafe.Pointer) (err error) {
	if r.schema, err = cdata.ImportCArrowSchema((*cdata.CArrowSchema)(exported)); err == nil {
		r.rows = arrow.StructOf(r.schema.Fields()...)
	}
	return err
}
