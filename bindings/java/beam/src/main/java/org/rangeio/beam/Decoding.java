package org.rangeio.beam;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DatumReader;
import org.apache.avro.reflect.ReflectData;
import org.apache.beam.sdk.coders.CannotProvideCoderException;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderRegistry;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.io.AvroDatumFactory;
import org.apache.beam.sdk.extensions.avro.io.AvroSource.DatumReaderFactory;
import org.apache.beam.sdk.extensions.avro.schemas.utils.AvroUtils;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;

/** How a file's records become elements, and how those are encoded. It does not change once it is returned. */
@SuppressWarnings("unchecked") // The ways to make one tie T to the class or the function.
final class Decoding<T> implements Serializable {
    private static final long serialVersionUID = 1;

    static final Decoding<GenericRecord> GENERIC = new Decoding<>();

    private final TreeMap<String, String> options = new TreeMap<>();
    private Class<?> type = GenericRecord.class;
    private boolean hasBeamSchema;

    // Each of these is null until it is given.
    private String schema;
    private String[] columns;
    private SerializableFunction<GenericRecord, ?> parseFn;
    private DatumReaderFactory<?> factory;
    private Coder<?> coder;

    private Decoding() {}

    private <R> Decoding<R> with(Consumer<Decoding<R>> change) {
        Decoding<R> copy = new Decoding<>();
        copy.options.putAll(options);
        copy.type = type;
        copy.hasBeamSchema = hasBeamSchema;
        copy.schema = schema;
        copy.columns = columns;
        copy.parseFn = parseFn;
        copy.factory = factory;
        copy.coder = coder;
        change.accept(copy);
        return copy;
    }

    private <R> Decoding<R> reading(Class<?> type, String schema, SerializableFunction<GenericRecord, R> parseFn) {
        return with(copy -> {
            copy.type = type;
            copy.schema = schema;
            copy.parseFn = parseFn;
        });
    }

    Decoding<GenericRecord> withSchema(String json) {
        return reading(GenericRecord.class, given(json, "schema"), null);
    }

    Decoding<GenericRecord> withSchema(Schema schema) {
        return withSchema(given(schema, "schema").toString());
    }

    <R> Decoding<R> withClass(Class<R> type) {
        return reading(type, ReflectData.get().getSchema(given(type, "class")).toString(), null);
    }

    <R> Decoding<R> withParseFn(SerializableFunction<GenericRecord, R> parseFn) {
        return reading(GenericRecord.class, null, given(parseFn, "parseFn"));
    }

    Decoding<T> withFactory(DatumReaderFactory<?> factory) {
        return with(copy -> copy.factory = factory);
    }

    Decoding<T> withCoder(Coder<T> coder) {
        return with(copy -> copy.coder = coder);
    }

    Decoding<T> withBeamSchema(boolean hasBeamSchema) {
        return with(copy -> copy.hasBeamSchema = hasBeamSchema);
    }

    Decoding<T> withColumns(String... columns) {
        return with(copy -> copy.columns = given(columns, "columns").clone());
    }

    /** Other options would bypass the coder, or skip damage with nobody to tell. */
    Decoding<T> withOption(String key, String value) {
        if (!key.startsWith("max_") && !key.equals("invalid_utf8")) {
            throw new IllegalArgumentException("cannot set " + key + ": only the max_ limits and invalid_utf8 apply");
        }
        return with(copy -> copy.options.put(key, given(value, key)));
    }

    /** Beam refuses null with this exception. */
    static <V> V given(V value, String name) {
        if (value == null) {
            throw new IllegalArgumentException(name + " is null");
        }
        return value;
    }

    /** Fails for a bad schema, column or option, without touching a file. */
    void validate() {
        if (columns != null && type != GenericRecord.class) {
            throw new IllegalArgumentException("withColumns needs generic records or a parse function: the fields of "
                    + type.getName() + " already choose the columns");
        }
        try {
            withoutFiles().validate();
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private org.rangeio.AvroSource<T> withoutFiles() {
        return applyTo(org.rangeio.AvroSource.fromFiles(List.of()));
    }

    org.rangeio.AvroSource<T> applyTo(org.rangeio.AvroSource<GenericRecord> files) {
        org.rangeio.AvroSource<GenericRecord> source = files;
        for (Map.Entry<String, String> option : options.entrySet()) {
            source = source.withOption(option.getKey(), option.getValue());
        }
        source = schema == null ? source : source.withSchema(schema);
        source = columns == null ? source : source.withColumns(columns);
        org.rangeio.AvroSource<?> built = factory == null && type == GenericRecord.class
                ? source
                : source.withDatumReaderFactory(this::datumReader);
        return (org.rangeio.AvroSource<T>)
                (parseFn == null ? built : built.withParseFn(record -> parseFn.apply((GenericRecord) record)));
    }

    private DatumReader<Object> datumReader(Schema resolved) {
        DatumReader<?> reader = (factory != null ? factory : AvroDatumFactory.of(type)).apply(resolved, resolved);
        // Avro's file reader does this too, so a factory may count on it.
        reader.setSchema(resolved);
        return (DatumReader<Object>) reader;
    }

    /** Gives a parse function the coder of its result type, unless it has one. */
    Decoding<T> withCoderFrom(CoderRegistry registry) {
        try {
            return coder != null || parseFn == null
                    ? this
                    : withCoder((Coder<T>) registry.getCoder(TypeDescriptors.outputOf(parseFn)));
        } catch (CannotProvideCoderException e) {
            throw new IllegalArgumentException("no coder is known for what parseFn returns; give one withCoder", e);
        }
    }

    Coder<T> coder() {
        if (coder != null) {
            return (Coder<T>) coder;
        }
        AvroDatumFactory<T> datums = factory instanceof AvroDatumFactory ? (AvroDatumFactory<T>) factory : null;
        if (schema == null) {
            return (Coder<T>) new RecordWithSchemaCoder((AvroDatumFactory<GenericRecord>) datums);
        }
        return datums != null ? AvroCoder.of(datums, outputSchema()) : AvroCoder.of((Class<T>) type, outputSchema());
    }

    PCollection<T> setCoderOf(PCollection<T> records) {
        return records.setCoder(hasBeamSchema ? AvroUtils.schemaCoder((Class<T>) type, outputSchema()) : coder());
    }

    private Schema outputSchema() {
        try {
            return columns == null
                    ? new Schema.Parser().parse(schema)
                    : withoutFiles().avroSchema();
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    void populateDisplayData(DisplayData.Builder builder) {
        if (parseFn != null) {
            builder.add(DisplayData.item("parseFn", parseFn.getClass()).withLabel("Parse function"));
        } else {
            builder.addIfNotNull(DisplayData.item("schema", schema))
                    .add(DisplayData.item("recordClass", type).withLabel("Record Class"))
                    .add(DisplayData.item("inferBeamSchema", hasBeamSchema).withLabel("Infer Beam Schema"));
        }
        if (columns != null) {
            builder.add(DisplayData.item("columns", String.join(",", columns)).withLabel("Columns"));
        }
        options.forEach((key, value) -> builder.add(DisplayData.item(key, value)));
    }

    /** A runner may hold thousands of pieces, each deserialized with the same schema. */
    private Object readResolve() {
        schema = schema == null ? null : schema.intern();
        return this;
    }
}
