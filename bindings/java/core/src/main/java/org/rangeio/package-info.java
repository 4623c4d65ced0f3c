/**
 * Reads Avro container files in byte ranges that can be split while they are read, and writes and reads a partitioned
 * log. Start at {@link AvroSource} or {@link Log}.
 */
package org.rangeio;
