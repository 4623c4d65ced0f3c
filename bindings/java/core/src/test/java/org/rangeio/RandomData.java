package org.rangeio;

import static org.rangeio.Fixtures.parse;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;

/** Values of any schema, with numbers of every encoded length. */
final class RandomData {
    static final Schema EVERY_TYPE = parse("{'type':'record','name':'All','fields':["
            + "{'name':'nothing','type':'null'},{'name':'flag','type':'boolean'},{'name':'int','type':'int'},"
            + "{'name':'long','type':'long'},{'name':'float','type':'float'},{'name':'double','type':'double'},"
            + "{'name':'bytes','type':'bytes'},{'name':'text','type':'string'},"
            + "{'name':'java','type':{'type':'string','avro.java.string':'String'}},"
            + "{'name':'fixed','type':{'type':'fixed','name':'Three','size':3}},"
            + "{'name':'enum','type':{'type':'enum','name':'Suit','symbols':['A','B','C']}},"
            + "{'name':'list','type':{'type':'array','items':['null','long','string','Three']}},"
            + "{'name':'map','type':{'type':'map','values':{'type':'array','items':'Suit'}}},"
            + "{'name':'next','type':['null','All']}]}");

    private final Random random = new Random(1);

    static List<Object> of(Schema schema, int count) {
        RandomData data = new RandomData();
        return Stream.generate(() -> data.next(schema)).limit(count).collect(Collectors.toList());
    }

    private Object next(Schema schema) {
        switch (schema.getType()) {
            case BOOLEAN:
                return random.nextBoolean();
            case INT:
                return random.nextInt() >> random.nextInt(32);
            case LONG:
                return random.nextLong() >> random.nextInt(64);
            case FLOAT:
                return random.nextFloat();
            case DOUBLE:
                return random.nextGaussian();
            case BYTES:
                return ByteBuffer.wrap(bytes(random.nextInt(100)));
            case STRING:
                return "aé🙂".repeat(random.nextInt(20));
            case FIXED:
                return new GenericData.Fixed(schema, bytes(schema.getFixedSize()));
            case ENUM:
                return new GenericData.EnumSymbol(schema, pick(schema.getEnumSymbols()));
            case UNION:
                return next(pick(schema.getTypes()));
            case ARRAY:
                return Stream.generate(() -> next(schema.getElementType()))
                        .limit(random.nextInt(4))
                        .collect(Collectors.toList());
            case MAP:
                return random.nextBoolean()
                        ? Map.of()
                        : Collections.singletonMap("key" + random.nextInt(9), next(schema.getValueType()));
            case RECORD:
                GenericRecord record = new GenericData.Record(schema);
                schema.getFields().forEach(field -> record.put(field.pos(), next(field.schema())));
                return record;
            default:
                return null;
        }
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
