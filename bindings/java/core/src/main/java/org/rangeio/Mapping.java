package org.rangeio;

import java.io.IOException;
import java.io.Serializable;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DatumReader;
import org.apache.avro.reflect.ReflectData;
import org.apache.avro.reflect.ReflectDatumReader;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificRecord;

/** The Java half of a source: how a record's bytes become a {@code T}. */
final class Mapping<T> implements Serializable {
    private static final long serialVersionUID = 1;

    static final Mapping<GenericRecord> GENERIC = new Mapping<>(new Generic(), null, null);

    private interface Readers extends Serializable {
        DatumReader<?> of(String schema) throws IOException;
    }

    /** Null for JSON, which the library writes. */
    private final Readers readers;

    final JsonStyle json;

    /** Null leaves the datum as it is. */
    private final ParseFn<Object, Object> parseFn;

    private Mapping(Readers readers, JsonStyle json, ParseFn<Object, Object> parseFn) {
        this.readers = readers;
        this.json = json;
        this.parseFn = parseFn;
    }

    static Mapping<String> ofJson(JsonStyle style) {
        return new Mapping<>(null, style, null);
    }

    static <T> Mapping<T> ofFactory(DatumReaderFactory<T> factory) {
        return new Mapping<>(schema -> factory.create(Schemas.parse(schema)), null, null);
    }

    /** {@code isResolved} says that the library was given the class's schema to read by. */
    static <T> Mapping<T> ofClass(Class<T> type, boolean isResolved) {
        return new Mapping<>(new OfClass(type, isResolved), null, null);
    }

    static Schema schemaOf(Class<?> type) {
        return modelOf(type).getSchema(type);
    }

    private static SpecificData modelOf(Class<?> type) {
        return SpecificRecord.class.isAssignableFrom(type)
                ? SpecificData.getForClass(type)
                : new ReflectData(type.getClassLoader());
    }

    /** Whether records are what the library gives, with none of the caller's code applied. */
    boolean isGeneric() {
        return readers instanceof Generic && parseFn == null;
    }

    <R> Mapping<R> then(ParseFn<? super T, ? extends R> next) {
        return new Mapping<>(readers, json, datum -> next.apply(parse(datum)));
    }

    @SuppressWarnings("unchecked") // It is only given back what it made.
    DatumReader<Object> readerOf(String schema) throws IOException {
        return (DatumReader<Object>) readers.of(schema);
    }

    @SuppressWarnings("unchecked") // The ways to make a mapping tie T to the datum or the function.
    T parse(Object datum) {
        return (T) (parseFn == null ? datum : parseFn.apply(datum));
    }

    private static final class Generic implements Readers {
        private static final long serialVersionUID = 1;

        @Override
        public DatumReader<?> of(String text) throws IOException {
            Schema schema = Schemas.parse(text);
            if (!isRecord(schema)) {
                throw new RangeioException.SchemaMismatch(
                        "the file holds " + schema.getType().getName()
                                + " values, not records; read them withDatumReaderFactory(GenericDatumReader::new)");
            }
            return Schemas.genericReader(text);
        }

        private static boolean isRecord(Schema schema) {
            return schema.isUnion()
                    ? schema.getTypes().stream().allMatch(branch -> branch.isNullable() || isRecord(branch))
                    : schema.getType() == Schema.Type.RECORD;
        }
    }

    private static final class OfClass implements Readers {
        private static final long serialVersionUID = 1;

        private final Class<?> type;
        private final boolean isResolved;

        /** Kept because Avro caches its work by their identity. */
        private transient SpecificData model;

        private transient Schema schema;

        OfClass(Class<?> type, boolean isResolved) {
            this.type = type;
            this.isResolved = isResolved;
        }

        @Override
        public synchronized DatumReader<?> of(String text) throws IOException {
            if (schema == null) {
                model = modelOf(type);
                schema = Schemas.withoutClashingAliases(model.getSchema(type));
            }
            Schema given = Schemas.parse(text);
            if (!given.equals(schema) && !(isResolved && canonical(given).equals(canonical(schema)))) {
                throw new RangeioException.SchemaMismatch("the source is not read by the schema of " + type.getName()
                        + "; give the class before splitting or checkpointing, and no columns or other schema");
            }
            return model instanceof ReflectData
                    ? new ReflectDatumReader<>(schema, schema, (ReflectData) model)
                    : new SpecificDatumReader<>(schema, schema, model);
        }

        private static String canonical(Schema schema) {
            return SchemaNormalization.toParsingForm(schema);
        }
    }
}
