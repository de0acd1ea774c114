package io.deltaj.quickstart;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;

class QuickStartTest {
    private static final Path SCRIPT = Path.of("../../docs/quickstart.sql").toAbsolutePath();

    @TempDir Path folder;

    @Test
    void tellsTheSameStoryTwiceWithoutLogNoise() throws Exception {
        String first = run(SCRIPT, 0);

        assertThat(first.replaceAll(" +", " "))
                .containsSubsequence(
                        "| Berlin | 333 |",
                        "Refused: ",
                        "'sink.schema-evolution' = 'merge'",
                        "| 1001 | Oslo | 42 | Frogner |",
                        "Refused: ",
                        "| id | city | seconds | district | long_call |",
                        "| id | city | seconds |\n",
                        "| DELETE | 1 | 1 |")
                .doesNotContain("INFO", "WARN", "SLF4J", "\tat ");
        assertThat(run(SCRIPT, 0)).isEqualTo(first);
    }

    @Test
    void stopsAtTheFirstErrorAndNamesItsLine() throws Exception {
        Path script =
                Files.writeString(
                        folder.resolve("mine.sql"),
                        """
                        CREATE TABLE t (id INT) WITH ('connector' = 'deltaj', 'path' = 'missing');
                        SELECT * FROM t;
                        SELECT 'never';
                        """);

        assertThat(run(script, 1))
                .contains("Line 2 failed", folder.resolve("missing").toString())
                .doesNotContain("never");
    }

    private String run(Path script, int exitCode) throws Exception {
        Process process =
                new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                                "-XX:TieredStopAtLevel=1",
                                "-cp",
                                System.getProperty("java.class.path"),
                                QuickStart.class.getName(),
                                script.toString())
                        .directory(folder.toFile())
                        .redirectErrorStream(true)
                        .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(exitCode);
        return output;
    }
}
