package org.rangeio;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.junit.jupiter.api.Test;

class DecoderTest extends LogFixture {
    private static final Schema OLD =
            SchemaBuilder.record("shop.Order").fields().requiredInt("id").endRecord();
    private static final Schema STATE = SchemaBuilder.enumeration("State").symbols("OPEN", "PAID");
    private static final Schema NEW = SchemaBuilder.record("shop.Order")
            .fields()
            .requiredLong("id")
            .name("state")
            .type(STATE)
            .withDefault("PAID")
            .endRecord();

    private static byte[] byJava(Schema schema, Object id) throws IOException {
        var record = new GenericRecordBuilder(schema).set("id", id).build();
        return new BinaryMessageEncoder<>(GenericData.get(), schema)
                .encode(record)
                .array();
    }

    @Test
    void avrosOwnMessagesOfTwoSchemasLandInOneBatch() throws IOException {
        List<byte[]> payloads = Arrays.asList(byJava(OLD, 1), null, new byte[0], byJava(NEW, 1L << 40));
        try (BufferAllocator allocator = new RootAllocator();
                ArrowDecoder strict = ArrowDecoder.open(List.of(OLD, NEW), Map.of(), allocator);
                ArrowDecoder lenient = ArrowDecoder.open(List.of(OLD, NEW), Map.of("on_damage", "skip"), allocator)) {
            var failure = assertThrows(RangeioException.Damaged.class, () -> strict.decode(payloads));
            assertTrue(failure.getMessage().startsWith("message 2: "), failure.getMessage());
            assertEquals(2, strict.decode(payloads.subList(0, 2)).getRowCount());
            for (int round = 0; round < 2; round++) {
                VectorSchemaRoot rows = lenient.decode(payloads);
                assertEquals("id\tstate\n1\t1\nnull\tnull\n1099511627776\t1\n", rows.contentToTSVString());
                long symbols =
                        rows.getVector("state").getField().getDictionary().getId();
                assertEquals(
                        "PAID", lenient.lookup(symbols).getVector().getObject(1).toString());
                assertEquals(2, lenient.damage().get(0).range().start());
            }
        }
    }

    @Test
    void aSubscriberGivesRowsAndCommitsNoFurtherThanABadMessage() throws IOException {
        try (Publisher publisher = log.publisher("orders")) {
            publisher.importFrom(AvroSource.from(Fixtures.trips(folder, 3)), Map.of());
        }
        publish(numbered(0, 1));
        Map<String, String> options = Map.of("decode", "true", "columns", "id", "message_columns", "offset");
        try (BufferAllocator allocator = new RootAllocator()) {
            try (Subscriber subscriber = log.subscriber("billing", options);
                    ArrowSubscriber rows = ArrowSubscriber.of(subscriber, allocator)) {
                assertEquals(
                        "id\t_offset\n0\t0\n1\t1\n2\t2\n",
                        rows.next().orElseThrow().contentToTSVString());
                assertThrows(RangeioException.Damaged.class, rows::next);
                subscriber.commit();
            }
            try (Subscriber subscriber = log.subscriber("billing", Map.of("decode", "true", "on_damage", "skip"));
                    ArrowSubscriber rows = ArrowSubscriber.of(subscriber, allocator)) {
                assertEquals(0, rows.next().orElseThrow().getRowCount());
                assertEquals(3, rows.takeDamage().get(0).range().start());
                assertTrue(rows.next().isEmpty() && rows.takeDamage().isEmpty());
            }
        }
    }
}
