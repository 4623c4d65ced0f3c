package org.rangeio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.rangeio.Fixtures.trips;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What needs a JVM of its own. */
class ProcessTest {
    @TempDir
    Path folder;

    /** Runs {@link Cycles} with no Arrow on the class path, which shows that it is optional. */
    private Process cycles(String... flags) throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !Path.of(entry).getFileName().toString().startsWith("arrow-"))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command =
                new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-cp", classPath));
        command.addAll(List.of(flags));
        command.addAll(List.of(Cycles.class.getName(), trips(folder, 30).toString()));
        return new ProcessBuilder(command)
                .redirectError(folder.resolve("errors").toFile())
                .start();
    }

    private String errors() throws IOException {
        return Files.readString(folder.resolve("errors"));
    }

    @Test
    void aHundredThousandCyclesLeaveMemoryAndDescriptorsFlat() throws Exception {
        Path unpacked = Files.createDirectory(folder.resolve("unpacked"));
        // A fixed heap and one compiler keep the JVM's own growth out of the figure.
        Process process = cycles(
                "-Xms32m",
                "-Xmx32m",
                "-XX:+AlwaysPreTouch",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Drangeio.tmpdir=" + unpacked);
        try {
            assertEquals(0, process.waitFor(), errors());
            String[] growth = new String(process.getInputStream().readAllBytes(), UTF_8)
                    .trim()
                    .split(" ");
            assertTrue(Long.parseLong(growth[0]) < 2 << 20, "memory grew by " + growth[0]);
            assertEquals("0", growth[1]);
            assertArrayEquals(new String[0], unpacked.toFile().list());
        } finally {
            process.destroy();
        }
    }

    @Test
    void aLibraryThatCannotBeUnpackedSaysWhatToDo() throws Exception {
        assertEquals(1, cycles("-Drangeio.tmpdir=" + folder.resolve("missing")).waitFor());
        assertTrue(errors().contains("set the property rangeio.tmpdir"), errors());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theLibraryExportsOnlyItsEntryPoints() throws Exception {
        Path library =
                Path.of(Native.class.getResource(NativeLibrary.resource()).toURI());
        Process nm = new ProcessBuilder("nm", "--dynamic", "--defined-only", library.toString()).start();
        List<String> others = new String(nm.getInputStream().readAllBytes(), UTF_8)
                .lines()
                .map(line -> line.substring(line.lastIndexOf(' ') + 1))
                .filter(name -> !name.startsWith("Java_org_rangeio_Native_"))
                .collect(Collectors.toList());
        assertEquals(List.of("JNI_OnLoad"), others);
    }
}
