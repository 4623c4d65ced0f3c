// Package rangeio reads Avro container files in byte ranges that can be split while they are read.
//
// A [Source] says what to read. [Source.Split] cuts it into pieces, and [Source.Open] gives a [Reader] of its
// records. However a file is cut, the pieces together give exactly its records, or at least one piece fails.
// Arrow batches come from the package arrowio.
//
// A [Log] holds topics of messages, in a local file or on Kafka. A [Publisher] writes to one, and a [Subscriber]
// reads from it.
//
// The package links the native rangeio library, which it finds through pkg-config.
package rangeio
