import java.io.File;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.io.JsonEncoder;

/** Prints the records of Avro files in Avro's JSON encoding. Their schemas must pass the strict parser too. */
public final class Print {
    private Print() {}

    public static void main(String[] paths) throws IOException {
        for (String path : paths) {
            try (DataFileReader<Object> file = new DataFileReader<>(new File(path), new GenericDatumReader<>())) {
                Schema schema = new Schema.Parser().parse(file.getMetaString("avro.schema"));
                JsonEncoder json = EncoderFactory.get().jsonEncoder(schema, System.out);
                GenericDatumWriter<Object> writer = new GenericDatumWriter<>(schema);
                for (Object record : file) {
                    writer.write(record, json);
                }
                json.flush();
                System.out.println();
            }
        }
    }
}
