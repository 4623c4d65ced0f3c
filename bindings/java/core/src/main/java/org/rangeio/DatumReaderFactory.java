package org.rangeio;

import java.io.Serializable;
import org.apache.avro.Schema;
import org.apache.avro.io.DatumReader;

/** Chooses how records are built: with conversions for logical types, say, or for a root that is not a record. */
@FunctionalInterface
public interface DatumReaderFactory<T> extends Serializable {
    /** A reader for one thread. The data has been resolved, so {@code schema} is the writer's and the reader's. */
    DatumReader<T> create(Schema schema);
}
