package org.rangeio.beam.pubsublite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.pubsublite.TestTopic.await;
import static org.rangeio.beam.pubsublite.TestTopic.texts;

import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.beam.runners.flink.FlinkRunner;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.rangeio.Cursor;
import org.rangeio.Log;

/** Against a broker that asks for passwords. */
class SecretsTest {
    private static final Map<String, String> PASSWORDS = Map.of("old", "0ld-pa55word", "new", "n3w-pa55word");

    private static Broker broker;

    @TempDir
    Path folder;

    @BeforeAll
    static void startBroker() throws IOException {
        broker = new Broker(PASSWORDS);
    }

    @AfterAll
    static void stopBroker() throws IOException {
        broker.close();
    }

    private Map<String, String> login(String user) throws IOException {
        Path file = Files.writeString(folder.resolve(user), PASSWORDS.get(user) + "\n");
        return login(user, "${file:" + file + "}");
    }

    private static Map<String, String> login(String user, String password) {
        return Map.of(
                "kafka.security.protocol",
                "SASL_PLAINTEXT",
                "kafka.sasl.mechanism",
                "PLAIN",
                "kafka.sasl.username",
                user,
                "kafka.sasl.password",
                password);
    }

    private static SubscriberOptions reading(TestTopic topic, Map<String, String> login) {
        return topic.reading().toBuilder()
                .setLogAddress(broker.saslAddress)
                .setLogOptions(login)
                .build();
    }

    private Pipeline copying(TestTopic from, TestTopic to, String user, String... configuration) throws IOException {
        Pipeline pipeline = Runners.flink(folder, 1, configuration);
        pipeline.apply(PubsubLiteIO.read(reading(from, login(user))))
                .apply(TestTopic.unwrap())
                .apply(PubsubLiteIO.write(to.writing().toBuilder()
                        .setLogAddress(broker.saslAddress)
                        .setLogOptions(login(user))
                        .build()));
        return pipeline;
    }

    private static String serialised(Serializable value) throws IOException {
        return new String(InstantiationUtil.serializeObject(value), ISO_8859_1);
    }

    private static SubscriptionSource deserialised(String stored) throws Exception {
        return InstantiationUtil.deserializeObject(stored.getBytes(ISO_8859_1), SecretsTest.class.getClassLoader());
    }

    /** The reference shows that the search would find the password. */
    private static void assertOnlyNamed(String stored, String reference) {
        assertTrue(stored.contains(reference));
        assertFalse(stored.contains("pa55word"));
    }

    @Test
    void aJobStoresNoPasswordAndTakesAnotherWhenItIsRestored() throws Exception {
        TestTopic from = new TestTopic(broker.address, "from", 1);
        TestTopic to = new TestTopic(broker.address, "to", 1);
        String reference = login("old").get("kafka.sasl.password");
        Pipeline translated = copying(from, to, "old");
        Method jobGraph = FlinkRunner.class.getDeclaredMethod("getJobGraph", Pipeline.class);
        jobGraph.setAccessible(true);
        assertOnlyNamed(
                serialised((Serializable) jobGraph.invoke(FlinkRunner.fromOptions(translated.getOptions()), translated))
                        + DisplayData.from(translated.getOptions())
                        + translated.getOptions(),
                reference);

        from.publish(texts(0, 5));
        PipelineResult running = copying(from, to, "old").run();
        String[] savepoint = new String[1];
        Runners.whileRunning(running, () -> {
            await("all is committed", () -> from.uncommitted() == 0);
            savepoint[0] = Runners.flinkClient(running)
                    .triggerSavepoint(folder.toUri().toString(), SavepointFormatType.CANONICAL)
                    .get();
        });
        // State this small is all in the one file.
        assertOnlyNamed(Files.readString(Path.of(URI.create(savepoint[0] + "/_metadata")), ISO_8859_1), reference);

        Files.delete(folder.resolve("old"));
        try (Log log = Log.open(broker.address)) {
            log.commit(from.name, List.of(new Cursor(0, 0)));
        }
        Runners.whileRunning(copying(from, to, "new", "execution.savepoint.path: " + savepoint[0]), () -> {
            from.publish(texts(5, 10));
            await("all is committed", () -> from.uncommitted() == 0);
        });
        assertEquals(texts(0, 10), to.contents());
    }

    @Test
    void aStoredPasswordStillWorksAndIsNotStoredAgain() throws Exception {
        TestTopic topic = new TestTopic(broker.address, "orders", 1);
        topic.publish(texts(0, 1));
        // As the first release wrote it. Both texts have the same length.
        String standIn = "${env:ABCDE}";
        SubscriptionSource restored =
                deserialised(serialised(new SubscriptionSource(reading(topic, login("old", standIn)), 0, 1))
                        .replace(standIn, PASSWORDS.get("old")));
        String storedAgain = readOne(restored, null);
        assertOnlyNamed(storedAgain, "${env:RANGEIO_KAFKA_SASL_PASSWORD}");

        Pipeline job = Runners.direct();
        job.apply(PubsubLiteIO.read(reading(topic, login("new"))));
        for (SubscriptionSource source : List.of(restored, deserialised(storedAgain))) {
            assertOnlyNamed(readOne(source, job.getOptions()), login("new").get("kafka.sasl.password"));
        }
    }

    /** Gives what a runner would store afterwards. */
    private static String readOne(SubscriptionSource source, PipelineOptions job) throws Exception {
        try (SubscriptionReader reader = source.createReader(job, null)) {
            if (!reader.start()) {
                await("a message is read", reader::advance);
            }
            return serialised(reader.getCurrentSource())
                    + new String(
                            CoderUtils.encodeToByteArray(Checkpoint.CODER, reader.getCheckpointMark()), ISO_8859_1);
        }
    }

    private static void assertRefused(String advice, Executable build) {
        String refusal = assertThrows(IllegalArgumentException.class, build).getMessage();
        assertTrue(refusal.contains(advice) && !refusal.contains("pa55word"), refusal);
    }

    @Test
    void aLiteralSecretIsRefusedAndNotShown() throws IOException {
        TestTopic topic = TestTopic.embedded(folder, 1);
        SubscriberOptions.Builder reading = topic.reading().toBuilder();
        PublisherOptions.Builder writing = topic.writing().toBuilder();
        for (String key : List.of(
                "google_bearer_token",
                "sasl.password",
                "kafka.sasl.password",
                "kafka.sasl.jaas.config",
                "kafka.sasl.oauthbearer.config",
                "kafka.sasl.oauthbearer.client.secret",
                "kafka.sasl.oauthbearer.client.credentials.client.secret",
                "kafka.sasl.oauthbearer.assertion.private.key.passphrase",
                "kafka.sasl.oauthbearer.assertion.private.key.pem",
                "kafka.ssl.key.password",
                "kafka.ssl.key.pem",
                "kafka.ssl_key",
                "kafka.ssl.keystore.password")) {
            for (String value : List.of("pa55word", "${pa55word}", "${env:A}pa55word")) {
                assertRefused("${env:NAME}", reading.setLogOptions(Map.of(key, value))::build);
                assertRefused("${env:NAME}", writing.setLogOptions(Map.of(key, value))::build);
            }
            reading.setLogOptions(Map.of(key, "${env:A}")).build();
        }
        reading.setLogOptions(Map.of("google_application_credentials", "{\"private_key\": \"pa55word\"}"));
        assertRefused("path", reading::build);
        reading.setLogOptions(Map.of("kafka.ssl.key.location", "-----BEGIN PRIVATE KEY-----pa55word"));
        assertRefused("path", reading::build);
        assertRefused("key", reading.setLogOptions(Map.of("kafka.sasl.password: pa55word", "="))::build);

        reading.setLogOptions(Map.of(
                        "kafka.sasl.username", "billing",
                        "kafka.ssl.key.location", "/etc/billing.key",
                        "kafka.sasl.oauthbearer.token.endpoint.url", "https://127.0.0.1:1/token"))
                .build();
        assertRefused("kafka.sasl.password", reading.setLogAddress("kafka://me:pa55word@127.0.0.1:1")::build);
    }
}
