package org.rangeio.beam.pubsublite;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;

/** A Kafka broker on loopback, from the script and the jars that the Rust tests use. */
final class Broker implements AutoCloseable {
    private static final Path ROOT = Path.of("../../..").toAbsolutePath().normalize();

    final String address;
    /** For the users that were named. */
    final String saslAddress;

    private final Process script;

    Broker() throws IOException {
        this(Map.of());
    }

    Broker(Map<String, String> passwords) throws IOException {
        int sasl;
        int port;
        int controller;
        try (ServerSocket first = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ServerSocket second = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ServerSocket third = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            sasl = third.getLocalPort();
            port = first.getLocalPort();
            controller = second.getLocalPort();
        }
        address = "kafka://127.0.0.1:" + port;
        saslAddress = "kafka://127.0.0.1:" + sasl;
        StringBuilder login = new StringBuilder("org.apache.kafka.common.security.plain.PlainLoginModule required");
        passwords.forEach((user, password) -> login.append(" user_" + user + "=\"" + password + "\""));
        Path jars = ROOT.resolve(System.getenv().getOrDefault("CARGO_TARGET_DIR", "target"))
                .resolve("kafka");
        script = new ProcessBuilder(
                        ROOT.resolve("tests/kafka/broker").toString(),
                        jars.toString(),
                        "" + port,
                        "" + controller,
                        "listeners=PLAINTEXT://127.0.0.1:" + port + ",CONTROLLER://127.0.0.1:" + controller
                                + ",SASL://127.0.0.1:" + sasl,
                        "listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL:SASL_PLAINTEXT",
                        "sasl.enabled.mechanisms=PLAIN",
                        "listener.name.sasl.plain.sasl.jaas.config=" + login + ";")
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
