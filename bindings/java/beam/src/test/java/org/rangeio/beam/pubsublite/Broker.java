package org.rangeio.beam.pubsublite;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;

/** A Kafka broker on loopback, from the script and the jars that the Rust tests use. */
final class Broker implements AutoCloseable {
    private static final Path ROOT = Path.of("../../..").toAbsolutePath().normalize();

    final String address;
    private final Process script;

    Broker() throws IOException {
        int port;
        int controller;
        try (ServerSocket first = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ServerSocket second = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = first.getLocalPort();
            controller = second.getLocalPort();
        }
        address = "kafka://127.0.0.1:" + port;
        Path jars = ROOT.resolve(System.getenv().getOrDefault("CARGO_TARGET_DIR", "target"))
                .resolve("kafka");
        script = new ProcessBuilder(
                        ROOT.resolve("tests/kafka/broker").toString(), jars.toString(), "" + port, "" + controller)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (script.getInputStream().read() < 0) {
            throw new IOException("the broker's script has ended");
        }
    }

    @Override
    public void close() throws IOException {
        script.getOutputStream().close();
        script.onExit().join();
    }
}
