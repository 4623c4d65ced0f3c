// Package rangeio reads Avro container files in byte ranges that can be split while they are read.
//
// A [Source] says what to read. [Source.Split] cuts it into pieces, and [Source.Reader] reads its records in order.
// However a file is cut, the pieces together give exactly its records, or at least one piece fails.
// Arrow batches come from the package arrowio.
//
// A [Log] holds topics of messages, in a local file, on Kafka or on Pub/Sub Lite. A [Publisher] writes to one, and
// a [Subscriber] reads from it.
//
// Later releases may add fields to any struct but [Cursor], so literals must name their fields.
//
// The package needs cgo: a C compiler, and CGO_ENABLED=1. It links the native rangeio library, which it finds
// through pkg-config.
package rangeio
