package org.rangeio;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.rangeio.Fixtures.copyOf;
import static org.rangeio.Fixtures.ids;
import static org.rangeio.Fixtures.range;
import static org.rangeio.Fixtures.readAll;
import static org.rangeio.Fixtures.trips;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebTest {
    private static final String SECRET = "hush";

    private HttpServer server;
    private String url;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        byte[] file = Files.readAllBytes(trips(folder, 30));
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> serve(exchange, file));
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort() + "/a.avro";
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private static void serve(HttpExchange exchange, byte[] file) throws IOException {
        String authorization = exchange.getRequestHeaders().getFirst("Authorization");
        if (SECRET.equals(authorization)
                || SECRET.equals(exchange.getRequestURI().getQuery())) {
            String range = exchange.getRequestHeaders().getFirst("Range").replace("bytes=", "");
            int first = Integer.parseInt(range.split("-")[0]);
            int length = Integer.parseInt(range.split("-")[1]) + 1 - first;
            exchange.getResponseHeaders().set("Content-Range", "bytes " + range + "/" + file.length);
            exchange.sendResponseHeaders(206, length);
            exchange.getResponseBody().write(file, first, length);
        } else {
            exchange.sendResponseHeaders(401, -1);
        }
        exchange.close();
    }

    @Test
    void aCopyTakesItsCredentialsAgain() throws Exception {
        AvroSource<Long> source = ids(AvroSource.from(url).withOption("http_authorization", SECRET));
        assertCopyNeeds(source, Map.of("http_authorization", SECRET));
    }

    @Test
    void aCopyTakesItsSignedUrlAgain() throws Exception {
        String signed = url + "?" + SECRET;
        assertCopyNeeds(ids(AvroSource.from(signed)), Map.of("signed_urls", signed));
    }

    private static void assertCopyNeeds(AvroSource<Long> source, Map<String, String> secrets) throws Exception {
        ByteArrayOutputStream serialized = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(serialized)) {
            out.writeObject(source);
        }
        assertFalse((serialized.toString(ISO_8859_1) + source).contains(SECRET));
        assertEquals(range(0, 30), readAll(source));
        AvroSource<Long> copy = copyOf(source);
        assertThrows(RangeioException.class, () -> readAll(copy));
        assertEquals(range(0, 30), readAll(copy.withStoreOptions(secrets)));
    }
}
