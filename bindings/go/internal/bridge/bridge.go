// Package bridge passes Arrow's C structs from rangeio to arrowio, so that neither exports unsafe calls.
package bridge

import "unsafe"

// Importer takes over a filled ArrowSchema or ArrowArray, and releases it even on failure.
type Importer func(unsafe.Pointer) error

// The package rangeio sets these.
var (
	// Schema exports the schema of a *Source, *Reader or *Scan.
	Schema func(input any, take Importer) error
	// NextBatch exports the next batch of a *Reader or *Scan, or returns io.EOF.
	NextBatch func(input any, take Importer) error
)
