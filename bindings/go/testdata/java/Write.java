// Writes the files beside it with Java Avro 1.12.1. Its records are those of fixture.NewSample.
//
// java -cp avro-tools-1.12.1.jar Write.java

import java.io.File;
import java.io.FileOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;

class Write {
  public static void main(String[] arguments) throws Exception {
    Schema schema = new Schema.Parser().parse(new File("../../internal/fixture/sample.avsc"));
    for (String codec : List.of("null", "deflate", "snappy", "zstandard", "bzip2", "xz")) {
      try (var writer = new DataFileWriter<>(new GenericDatumWriter<GenericData.Record>(schema))) {
        writer.setCodec(CodecFactory.fromString(codec)).setSyncInterval(1000);
        writer.create(schema, new FileOutputStream(codec + ".avro"), "written by Java!".getBytes("UTF-8"));
        for (int id = 0; id < 60; id++) {
          writer.append(sample(schema, id));
        }
      }
    }
  }

  static GenericData.Record sample(Schema schema, int id) {
    var stops = new ArrayList<GenericData.Record>();
    for (int index = 0; index < id % 4; index++) {
      var stop = new GenericData.Record(schema.getField("stops").schema().getElementType());
      stop.put("zone", index == 1 ? null : "zone " + (id + index));
      stops.add(stop);
    }
    Schema suit = schema.getField("suit").schema();
    var record = new GenericData.Record(schema);
    record.put("id", (long) id);
    record.put("small", -id * 1000);
    record.put("flag", id % 2 == 0);
    record.put("ratio", id / 4f);
    record.put("fare", id % 3 == 0 ? null : id * 1.5);
    record.put("name", "Zürich 🚕 " + id);
    record.put("raw", ByteBuffer.wrap(new byte[] {0, (byte) id}));
    record.put("code", new GenericData.Fixed(schema.getField("code").schema(), new byte[] {(byte) id, -1}));
    record.put("suit", new GenericData.EnumSymbol(suit, suit.getEnumSymbols().get(id % 3)));
    record.put("at", (id - 30) * 86_400_000_001L);
    record.put("price", ByteBuffer.wrap(BigInteger.valueOf(id * 125 - 999).toByteArray()));
    record.put("stops", stops);
    record.put("counts", id % 2 == 0 ? Map.of() : Map.of("key " + id % 5, (long) id << 40));
    record.put("either", id % 2 == 0 ? (Object) id : "odd");
    return record;
  }
}
