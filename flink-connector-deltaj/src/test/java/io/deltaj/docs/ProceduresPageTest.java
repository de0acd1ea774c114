package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.DocExamples;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

@Page("maintenance/procedures.md")
class ProceduresPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults()).containsExactly(List.of("1", "3"));
        assertThat(allBytes(data.resolve("lake")))
                .contains("ada@example.com", "cy@example.com")
                .doesNotContain("bo@example.com");

        assertThat(
                        runJava(
                                "var env = TestCluster.batch();",
                                "return liveFiles + \" \" + vacuumed.retention();"))
                .isEqualTo("1 PT336H");
    }

    /** Turns compression off, so that a stored value can be found in the files' bytes. */
    @Override
    DocExamples page() {
        return super.page()
                .replace(
                        "WITH ('delta.enable",
                        "WITH ('delta.parquet.compression.codec' = 'none', 'delta.enable");
    }

    private static String allBytes(Path folder) throws Exception {
        AwaitBackgroundWork.logUpkeep();
        StringBuilder bytes = new StringBuilder();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                bytes.append(Files.readString(file, ISO_8859_1));
            }
        }
        return bytes.toString();
    }
}
