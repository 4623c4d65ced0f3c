/** Reads Avro container files in byte ranges that can be split while they are read. Start at {@link AvroSource}. */
package org.rangeio;
