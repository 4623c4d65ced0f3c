package org.rangeio.beam;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.coders.CustomCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.io.AvroDatumFactory;

/** Encodes each record behind its schema, because files that are read without one may each have their own. */
final class RecordWithSchemaCoder extends CustomCoder<GenericRecord> {
    private static final long serialVersionUID = 1;
    private static final int MOST_KEPT = 64;

    private final AvroDatumFactory<GenericRecord> datums;
    private final transient Map<Schema, String> texts = new ConcurrentHashMap<>();
    private final transient Map<String, AvroCoder<GenericRecord>> coders = new ConcurrentHashMap<>();

    /** Null stands for plain generic records. */
    RecordWithSchemaCoder(AvroDatumFactory<GenericRecord> datums) {
        this.datums = Objects.requireNonNullElse(datums, AvroDatumFactory.generic());
    }

    @Override
    public void encode(GenericRecord record, OutputStream out) throws IOException {
        String schema = cached(texts, record.getSchema(), Schema::toString);
        FormVersion.write(out, 1);
        StringUtf8Coder.of().encode(schema, out);
        cached(coders, schema, this::coderOf).encode(record, out);
    }

    @Override
    public GenericRecord decode(InputStream in) throws IOException {
        FormVersion.read(in, 1, "a record");
        return cached(coders, StringUtf8Coder.of().decode(in), this::coderOf).decode(in);
    }

    /** The schema comes from a file's header, where Avro checks neither names nor defaults. */
    private AvroCoder<GenericRecord> coderOf(String schema) {
        Schema.Parser lenient = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        return AvroCoder.of(datums, lenient.parse(schema));
    }

    private static <K, V> V cached(Map<K, V> cache, K key, Function<K, V> make) {
        if (cache.size() > MOST_KEPT) {
            cache.clear();
        }
        return cache.computeIfAbsent(key, make);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof RecordWithSchemaCoder && datums.equals(((RecordWithSchemaCoder) other).datums);
    }

    @Override
    public int hashCode() {
        return datums.hashCode();
    }

    private Object readResolve() {
        return new RecordWithSchemaCoder(datums);
    }
}
