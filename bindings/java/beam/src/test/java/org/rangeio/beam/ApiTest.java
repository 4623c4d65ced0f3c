package org.rangeio.beam;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.beam.Fixtures.OPTIONS;
import static org.rangeio.beam.Fixtures.ROW;
import static org.rangeio.beam.Fixtures.assertFails;
import static org.rangeio.beam.Fixtures.ids;
import static org.rangeio.beam.Fixtures.range;
import static org.rangeio.beam.Fixtures.read;
import static org.rangeio.beam.Fixtures.rows;
import static org.rangeio.beam.Fixtures.stored;

import java.io.FileNotFoundException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.io.BlockBasedSource;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.options.ValueProvider;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.beam.sdk.transforms.display.HasDisplayData;
import org.apache.beam.sdk.util.SerializableUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rangeio.generated.Trip;

/** What a pipeline that only changes its imports relies on. */
class ApiTest {
    private static final String BEAM = "org.apache.beam.sdk.extensions.avro.io.";
    private static final String OURS = "org.rangeio.beam.";

    public interface InputOptions extends PipelineOptions {
        ValueProvider<String> getInput();

        void setInput(ValueProvider<String> input);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "AvroSource",
                "AvroSource$AvroReader",
                "AvroSource$DatumReaderFactory",
                "AvroIO",
                "AvroIO$Read",
                "AvroIO$Parse",
                "AvroIO$ReadFiles",
                "AvroIO$ParseFiles"
            })
    void beamsPublicMethodsExist(String name) throws Exception {
        Set<String> missing = signatures(Class.forName(BEAM + name));
        assertTrue(missing.stream().anyMatch(signature -> signature.contains("Avro") || signature.contains("apply")));
        missing.removeAll(signatures(Class.forName(OURS + name)));
        if (name.equals("AvroIO")) {
            missing.removeIf(signature -> signature.matches(".* (write|sink|constantDest|readAll|parseAll)\\w*\\[.*"));
        }
        assertEquals(Set.of(), missing);
    }

    private static Set<String> signatures(Class<?> type) {
        return Arrays.stream(type.getMethods())
                .filter(method -> !method.isBridge())
                .map(method -> signature(method).replace(BEAM, "").replace(OURS, ""))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static String signature(Method method) {
        // No caller can name the class of Beam's blocks.
        boolean isNameable = Modifier.isPublic(method.getReturnType().getModifiers());
        return (Modifier.isStatic(method.getModifiers()) ? "static " : "")
                + (isNameable ? method.getGenericReturnType().getTypeName() : "?") + " " + method.getName()
                + Arrays.toString(method.getGenericParameterTypes());
    }

    @Test
    @SuppressWarnings("deprecation")
    void aRangeSurvivesBuildersAndSerialization() throws Exception {
        byte[] bytes = rows(0, 30, 10);
        Metadata file = stored(bytes);
        List<Integer> seams = Fixtures.seams(bytes);
        BlockBasedSource<GenericRecord> range = AvroSource.from("unused")
                .createForSubrangeOfFile(file.resourceId().toString(), seams.get(1), seams.get(2));
        AvroSource<Long> copy = SerializableUtils.clone(ids((AvroSource<GenericRecord>) range)
                .withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW)
                .withMinBundleSize(7));
        assertEquals(range(10, 20), read(copy));
        assertEquals(file, copy.getSingleFileMetadata());
        assertEquals(7, copy.getMinBundleSize());
        assertEquals(seams.get(2) - seams.get(1), copy.getEstimatedSizeBytes(OPTIONS));
        assertEquals(128_000, range.getMinBundleSize());
    }

    @Test
    void aPatternMayBeUnknownUntilThePipelineRuns() throws Exception {
        ValueProvider<String> later =
                PipelineOptionsFactory.as(InputOptions.class).getInput();
        AvroSource<GenericRecord> source = AvroSource.from(later).withSchema(ROW);
        source.validate();
        assertFalse(later.isAccessible());
        assertTrue(shown(source).containsKey("filePattern"));

        ValueProvider<String> nested = ValueProvider.NestedValueProvider.of(
                ValueProvider.StaticValueProvider.of(Fixtures.threeFiles().replace("*", "")), folder -> folder + "*");
        assertEquals(range(0, 600), read(ids(AvroSource.from(nested))));
    }

    @Test
    void anEmptyMatchFailsUnlessAllowed() throws Exception {
        AvroSource<GenericRecord> nothing = AvroSource.from(MemoryFileSystem.newFolder() + "*");
        assertThrows(FileNotFoundException.class, () -> read(nothing));
        assertEquals(List.of(), read(nothing.withEmptyMatchTreatment(EmptyMatchTreatment.ALLOW)));
    }

    @Test
    void displayDataHoldsAllOfBeams() {
        Map<String, Object> source =
                shown(AvroSource.from("a*").withSchema(ROW).withMinBundleSize(5).withColumns("id"));
        assertHolds(
                shown(org.apache.beam.sdk.extensions.avro.io.AvroSource.from("a*")
                        .withSchema(ROW)
                        .withMinBundleSize(5)),
                source);
        assertEquals("id", source.get("columns"));
        assertHolds(
                shown(org.apache.beam.sdk.extensions.avro.io.AvroIO.read(Trip.class)
                        .from("a*")),
                shown(AvroIO.read(Trip.class).from("a*")));
        assertHolds(
                shown(org.apache.beam.sdk.extensions.avro.io.AvroIO.parseGenericRecords(new Fixtures.Id())
                        .from("a*")),
                shown(AvroIO.parseGenericRecords(new Fixtures.Id()).from("a*")));
        assertHolds(
                shown(org.apache.beam.sdk.extensions.avro.io.AvroIO.readFiles(Trip.class)),
                shown(AvroIO.readFiles(Trip.class)));
    }

    private static void assertHolds(Map<String, Object> beams, Map<String, Object> ours) {
        assertFalse(beams.isEmpty());
        beams.forEach((key, value) -> assertEquals(value, ours.get(key), key));
    }

    private static Map<String, Object> shown(HasDisplayData component) {
        return DisplayData.from(component).items().stream()
                .collect(Collectors.toMap(DisplayData.Item::getKey, DisplayData.Item::getValue));
    }

    @Test
    void mistakesAreNamedBeforeAnyFileIsOpened() {
        AvroSource<GenericRecord> source = AvroSource.from("unused");
        assertFails("schema is null", () -> source.withSchema((String) null));
        assertFails("schema", source.withSchema("{")::validate);
        assertFails("nowhere", source.withSchema(ROW).withColumns("nowhere")::validate);
        assertFails("withColumns", source.withSchema(Trip.class).withColumns("id")::validate);
        assertFails("max_block_bytes", source.withOption("max_block_bytes", "many")::validate);
        assertFails("on_damage", () -> source.withOption("on_damage", "skip"));
        assertFails("positive", () -> AvroIO.readFiles(Trip.class).withDesiredBundleSizeBytes(0));
    }

    @Test
    void aLimitReachesTheReader() throws Exception {
        AvroSource<Long> source = ids(stored(rows(0, 100, 100)));
        assertFails("max_block_bytes", () -> read(source.withOption("max_block_bytes", "1000")));
    }
}
