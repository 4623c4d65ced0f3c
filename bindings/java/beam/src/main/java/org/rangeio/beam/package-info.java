/** Reads Avro files in Apache Beam pipelines. Start at {@link org.rangeio.beam.AvroIO}. */
package org.rangeio.beam;
