package lite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;

/** A strict Pub/Sub Lite in memory, on loopback. Prints its port, then obeys {@link Control} until its input ends. */
public final class Server {
    /** It warns of each client that leaves with answers under way. Only a logger that is held keeps its level. */
    private static final Logger TRANSPORT = Logger.getLogger("io.grpc.netty.shaded.io.grpc.netty.NettyServerHandler");

    private Server() {}

    /** Takes nothing, or a certificate chain and its PKCS #8 key as PEM files. */
    public static void main(String[] arguments) throws IOException {
        ServerCredentials credentials =
                switch (arguments.length) {
                    case 0 -> InsecureServerCredentials.create();
                    case 2 -> TlsServerCredentials.create(new File(arguments[0]), new File(arguments[1]));
                    default -> throw new IllegalArgumentException("usage: lite.Server [CERT.pem KEY.pem]");
                };
        TRANSPORT.setLevel(Level.SEVERE);
        var store = new Store();
        var server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0), credentials)
                // No handler waits for anything but the store's lock.
                .directExecutor()
                // Above the protocol's limit: gRPC's own refusal has a code that clients would retry for ever.
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .permitKeepAliveTime(1, TimeUnit.MILLISECONDS)
                .permitKeepAliveWithoutCalls(true)
                .intercept(new Call.Recorder())
                .addService(new AdminService(store))
                .addService(new CursorService(store))
                .addService(new StatsService(store))
                .addService(PublishStream.service(store))
                .addService(SubscribeStream.service(store))
                .build()
                .start();
        try {
            var control = new Control(store, server.getServices());
            System.out.println(server.getPort());
            var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.out.println(control.answer(line));
            }
        } finally {
            server.shutdownNow();
        }
        System.exit(0);
    }
}
