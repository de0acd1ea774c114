package io.deltaj.flink.table.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.testing.DocExamples;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.HashMap;
import java.util.Map;

class OptionTranslationTest {
    @ParameterizedTest
    @CsvSource({
        "versionAsOf=3, scan.version=3",
        "timestampAsOf=2025-02-01, scan.timestamp=2025-02-01T00:00:00Z",
        "startingTimestamp=2025-02-01 08:30:00.250, scan.start-timestamp=2025-02-01T08:30:00.250Z",
        "startingVersion=2;endingVersion=5, scan.start-version=2;scan.end-version=5",
        "mode=STREAMING;updateCheckIntervalMillis=250;updateCheckDelayMillis=0, scan.poll-interval=250 ms",
        "ignoreDeletes=true;ignoreChanges=false, scan.on-change-commit=ignore-deletes",
        "ignoreDeletes=true;ignoreChanges=TRUE, scan.on-change-commit=reemit",
        "ignoreDeletes=true;skipChangeCommits=true, scan.on-change-commit=skip",
        "readChangeFeed=true;failOnDataLoss=false, scan.changes=feed;scan.fail-on-data-loss=false",
        "maxFilesPerTrigger=9;readChangeFeed=false, scan.max-files-per-poll=9",
        "mergeSchema=true;userMetadata=nightly, sink.schema-evolution=merge;sink.user-metadata=nightly",
        "schema_evolution.mode=newcolumn, sink.schema-evolution=merge",
        "schema_evolution.mode=no, sink.schema-evolution=none",
        "file_rolling.strategy=size;file_rolling.size=4096, sink.target-file-size=4096 b",
        "file_rolling.size=-1;file_rolling.count=-1, sink.target-file-size=1 tb",
        "fs.s3a.endpoint.region=eu-north-1, hadoop.fs.s3a.endpoint.region=eu-north-1",
        "sink.parallelism=2;delta.appendOnly=true, sink.parallelism=2;delta.appendOnly=true",
        "parquet.compression=zstd, parquet.compression=zstd"
    })
    void optionsGetTheirCounterparts(String given, String expected) {
        assertThat(TableOptions.of(translate(given).options()))
                .isEqualTo(TableOptions.of(parse("path=/data/t;" + expected)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "endpoint", "token", "unitycatalog.oauth.client_secret", "credentials.source",
                        "checkpoint.frequency",
                "checksum.enable", "parquetBatchSize", "replaceWhere", "spark.sql.x",
                        "parquet.block.size"
            })
    void aKeyWithoutCounterpartIsRefusedByNameAndWithoutItsValue(String key) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> translate(key + "=hush"))
                .withMessageContainingAll("/data/t", "'" + key + "' has no counterpart")
                .withMessageNotContaining("hush");
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {
                "versionasof=1, Did you mean 'versionAsOf'",
                "table_path=/data/u, exactly one of",
                "mode=stream, 'mode' = 'stream' is not valid",
                "versionAsOf=-1, 'versionAsOf' = '-1' is not valid",
                "startingVersion=first, 'startingVersion' = 'first' is not valid",
                "updateCheckDelayMillis=soon, 'updateCheckDelayMillis' = 'soon' is not valid",
                "timestampAsOf=noon, 'timestampAsOf' is not valid",
                "ignoreDeletes=yes, 'ignoreDeletes' = 'yes' is not valid",
                "mode=streaming;versionAsOf=1, 'versionAsOf' reads one snapshot",
                "ignoreChanges=true;skipChangeCommits=true, 'ignoreChanges' and 'skipChangeCommits' contradict",
                "versionAsOf=1;scan.version=2, 'scan.version' and 'versionAsOf' contradict",
                "file_rolling.strategy=count, 'file_rolling.strategy' = 'count' has no counterpart",
                "file_rolling.count=100, 'file_rolling.count' has no counterpart"
            })
    void mistakesAreNamedAsTheyWereWritten(String given, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> translate(given))
                .withMessageContaining(message);
    }

    @Test
    void aPasswordInThePathIsNotPrinted() {
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () ->
                                new OptionTranslation(
                                        "t",
                                        Map.of("table-path", "s3://me:hush@lake/t", "nope", "1")))
                .withMessageNotContaining("hush");
    }

    @Test
    void theMigrationPageHasEveryKey() {
        assertThat(DocExamples.page("migration.md").text()).contains(CompatOptionKeys.TRANSLATED);
    }

    private static OptionTranslation translate(String options) {
        return new OptionTranslation("t", parse("table-path=/data/t;" + options));
    }

    private static Map<String, String> parse(String options) {
        Map<String, String> parsed = new HashMap<>();
        for (String pair : options.split(";")) {
            parsed.put(pair.split("=")[0], pair.split("=")[1]);
        }
        return parsed;
    }
}
