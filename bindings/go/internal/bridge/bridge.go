// Package bridge gives arrowio and beamio what they need of rangeio and users do not, such as Arrow's C structs.
package bridge

import (
	"context"
	"unsafe"
)

// Importer takes over a filled ArrowSchema or ArrowArray, and releases it even on failure.
type Importer func(unsafe.Pointer) error

// PairImporter does the same for an ArrowArray with its ArrowSchema.
type PairImporter func(array, schema unsafe.Pointer) error

// The package rangeio sets these.
var (
	// Schema exports the schema of a *Source, *Reader or *Scan.
	Schema func(input any, take Importer) error
	// NextBatch exports the next batch of a *Reader or *Scan, or returns io.EOF.
	NextBatch func(input any, take Importer) error
	// Decode exports what a *Decoder makes of payloads.
	Decode func(ctx context.Context, decoder any, payloads [][]byte, take PairImporter) error
	// NextDecoded exports the schema and the next batch of a *Subscriber, or returns io.EOF.
	NextDecoded func(ctx context.Context, subscriber any, takeSchema, takeBatch Importer) error
	// OptionPair gives an Option's key and value. It must stay as it is, because a released beamio, which is a
	// module of its own, may be built with any later rangeio.
	OptionPair func(option any) (key, value string)
	// LeavesOut tells whether a path that was matched for a location has a hidden name that is not spelled out. It
	// must stay as it is too.
	LeavesOut func(location, path string) (bool, error)
)
