package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import manual.ManualExamples;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the Java and the Maven dependencies on every page to what the tests run and build. */
class PagesTest {
    private static final Path ROOT = Path.of("../../..");
    private static final String COORDINATES =
            "(<groupId>[^<]*</groupId><artifactId>[^<]*</artifactId><version>[^<]*</version>)";

    @Test
    void theExamplesGiveTheirResults(@TempDir Path folder) throws Exception {
        Files.copy(
                ROOT.resolve("examples/trips.avro"),
                Files.createDirectory(folder.resolve("trips")).resolve("trips.avro"));
        Process examples = LogFixture.java("--add-opens=java.base/java.nio=ALL-UNNAMED", ManualExamples.class.getName())
                .directory(folder.toFile())
                .start();
        String output = new String(examples.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, examples.waitFor(), output);
    }

    @Test
    void everyExampleIsInATest() throws IOException {
        String tested = bare(read("bindings/java/core/src/test/java/manual/ManualExamples.java")
                + read("bindings/java/beam/src/test/java/org/rangeio/beam/ManualTest.java")
                + read("bindings/java/beam/src/test/java/org/rangeio/beam/pubsublite/ManualTest.java"));
        for (String block : blocks("java")) {
            assertTrue(tested.contains(bare(block)), "no test runs this example:\n" + block);
        }
    }

    @Test
    void everyDependencyIsOneThatIsBuilt() throws IOException {
        String version = property(read("bindings/java/pom.xml"), "revision");
        // The example is built with a scratch version in place of this one.
        assertEquals(version, property(read("examples/java/pom.xml"), "rangeio.version"));

        Set<String> built = new HashSet<>();
        built.add("<groupId>org.rangeio</groupId><artifactId>rangeio-beam</artifactId><version>" + version
                + "</version>");
        assertTrue(read("bindings/java/beam/pom.xml").contains("<artifactId>rangeio-beam</artifactId>"));
        for (String project : List.of("examples/java", "bindings/java/core", "bindings/java/beam")) {
            built.addAll(find(COORDINATES, resolved(read(project + "/pom.xml"))));
        }
        for (String block : blocks("xml")) {
            for (String dependency : bare(block).split("(?<=</dependency>)")) {
                assertTrue(built.contains(dependency.replaceAll("</?dependency>", "")), "no POM has " + dependency);
            }
        }
    }

    /** The POM with its own and its parent's properties filled in. */
    private static String resolved(String pom) throws IOException {
        String definitions = pom + read("bindings/java/pom.xml");
        return Pattern.compile("\\$\\{(?!project)(\\w[\\w.]*\\.version)}")
                .matcher(bare(pom))
                .replaceAll(use -> property(definitions, use.group(1)));
    }

    private static String property(String pom, String name) {
        return find("<" + name + ">(.*?)<", pom).get(0);
    }

    private static List<String> blocks(String language) throws IOException {
        List<String> blocks = new ArrayList<>();
        try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
            for (Path page :
                    Stream.concat(docs, Stream.of(ROOT.resolve("README.md"))).toArray(Path[]::new)) {
                if (page.toString().endsWith(".md")) {
                    blocks.addAll(find("```" + language + "\n(.*?)```", Files.readString(page)));
                }
            }
        }
        assertFalse(blocks.isEmpty());
        return blocks;
    }

    /** Code without its comments and layout. */
    private static String bare(String code) {
        return code.replaceAll("(?m)(^|\\s)//.*|<!--.*?-->", "").replaceAll("\\s", "");
    }

    private static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern, Pattern.DOTALL)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toList());
    }

    private static String read(String file) throws IOException {
        return Files.readString(ROOT.resolve(file));
    }
}
