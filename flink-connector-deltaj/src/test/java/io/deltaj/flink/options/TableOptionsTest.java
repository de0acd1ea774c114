package io.deltaj.flink.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.Map;

class TableOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "scan.verison, 3, Did you mean 'scan.version'?",
        "Sink.Schema_Evolution, merge, Did you mean 'sink.schema-evolution'?",
        "scan.version, three, Give a number",
        "scan.version, -1, 0 or more",
        "scan.changes, all, CHANGELOG",
        "scan.read-optimized, yes, true or false",
        "scan.poll-interval, 0 s, above zero",
        "sink.target-file-size, 12 parsecs, parsecs",
        "sink.parallelism, 0, above zero"
    })
    void badOptionsNameTableKeyAndRemedy(String key, String value, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TableOptions.of(Map.of("path", "/data/calls", key, value)))
                .withMessageContainingAll("/data/calls", key, remedy);
    }

    @Test
    void valuesReadInAnyCaseAndSurviveBeingSetByType() {
        TableOptions options =
                TableOptions.of(
                        Map.of("path", "calls/", "scan.on-change-commit", "Ignore-Deletes"));

        assertThat(options.get(DeltaOptions.SCAN_ON_CHANGE_COMMIT))
                .isEqualTo(OnChangeCommit.IGNORE_DELETES);
        TableOptions changed =
                options.with(DeltaOptions.SCAN_ON_CHANGE_COMMIT, OnChangeCommit.SKIP);
        assertThat(changed.asMap()).isEqualTo(Map.of("scan.on-change-commit", "skip"));
        assertThat(changed.table().location())
                .hasToString(Path.of("calls").toAbsolutePath().toString());
    }

    @Test
    void credentialsAreNeitherPropertiesNorPrinted() {
        TableOptions options =
                TableOptions.of(
                        Map.of("path", "/t", "s3.secret-key", "hush", "delta.appendOnly", "true"));

        assertThat(options.tableProperties()).isEqualTo(Map.of("delta.appendOnly", "true"));
        assertThat(options.table().storageSettings()).isEqualTo(Map.of("s3.secret-key", "hush"));
        assertThat(options.toString()).doesNotContain("hush");
    }
}
