package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** The benchmark's Java worker. It answers each line of JSON with another, as benches/workers.py says. */
public final class Worker {
    private Worker() {}

    public static void main(String[] args) throws IOException {
        ObjectMapper json = new ObjectMapper();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = in.readLine()) != null; ) {
            Request request = new Request(json.readTree(line));
            long start = System.nanoTime();
            long rows = read(request);
            double seconds = (System.nanoTime() - start) / 1e9;
            System.out.println(json.createObjectNode()
                    .put("seconds", seconds)
                    .put("rows", rows)
                    .put("digest", request.digest()));
        }
    }

    private static long read(Request request) throws IOException {
        switch (request.reader) {
            case "rangeio":
                return Ours.records(request);
            case "rangeio-arrow":
                return Ours.batches(request);
            case "avro":
                return Peer.records(request);
            case "rangeio-beam":
                return Beam.ours(request);
            case "beam":
                return Beam.peer(request);
            case "tojson":
                return Peer.toJson(request);
            default:
                throw new IllegalArgumentException("unknown reader " + request.reader);
        }
    }
}
