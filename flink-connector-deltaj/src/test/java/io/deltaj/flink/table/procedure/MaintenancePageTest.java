package io.deltaj.flink.table.procedure;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

class MaintenancePageTest {
    @TempDir Path work;

    @Test
    void examplesRunAndTheErasedRecordIsInNoFile() throws Exception {
        // Without compression, a value that is stored can be found in the bytes.
        DocExamples page =
                DocExamples.page("maintenance.md")
                        .replace("/data/lake", work.resolve("lake"))
                        .replace(
                                "WITH ('delta.enable",
                                "WITH ('delta.parquet.compression.codec' = 'none', 'delta.enable");
        List<Map.Entry<String, List<String>>> results = Sql.runPage(page);

        assertThat(results.get(results.size() - 1).getValue()).containsExactly("1", "3");
        assertThat(allBytes(work.resolve("lake")))
                .contains("ada@example.com", "cy@example.com")
                .doesNotContain("bo@example.com");

        String java =
                "var env = (org.apache.flink.streaming.api.environment.StreamExecutionEnvironment)"
                        + " args[0];\n"
                        + page.blocks("java").get(0)
                        + "return liveFiles + \" \" + vacuumed.retention();";
        assertThat(DocExamples.runJava(work, java, TestCluster.batch())).isEqualTo("1 PT336H");
    }

    private static String allBytes(Path folder) throws IOException {
        StringBuilder bytes = new StringBuilder();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                bytes.append(Files.readString(file, ISO_8859_1));
            }
        }
        return bytes.toString();
    }
}
