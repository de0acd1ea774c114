package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.id;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.log.AlterTable;
import io.deltaj.testing.Await;
import io.deltaj.testing.CapturedLog;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.connector.source.Boundedness;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/** Version v of the table adds the row v, and was committed v hours into 2025. */
class QueryTypesTest {
    private static final Instant YEAR = Instant.parse("2025-01-01T00:00:00Z");

    @TempDir Path folder;
    private Table table;
    private RawLog raw;

    @BeforeEach
    void commitFourVersions() throws Exception {
        table = Fixtures.ids(folder);
        for (long version = 1; version <= 4; version++) {
            append(table, rows(version, version + 1));
        }
        table.log().awaitMaintenance();
        raw = new RawLog(folder);
        for (int version = 0; version <= 4; version++) {
            raw.setTime(version, hour(version).toEpochMilli());
        }
    }

    private static Instant hour(long hours) {
        return YEAR.plusSeconds(3600 * hours);
    }

    private DeltaSourceBuilder with(String options) {
        DeltaSourceBuilder builder = source(table);
        for (String option : options.split("; ")) {
            builder.option("scan." + option.split("=")[0], option.split("=")[1]);
        }
        return builder;
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    read-optimized=false                                        | [1, 2, 3, 4]
                    version=2                                                   | [1, 2]
                    timestamp=2025-01-01 02:30:00                               | [1, 2]
                    start-version=3                                             | [3, 4]
                    start-version=Earliest                                      | [1, 2, 3, 4]
                    start-version=latest                                        | []
                    start-version=2; end-version=3                              | [2, 3]
                    end-version=2                                               | [1, 2]
                    start-timestamp=20250101020000000                           | [2, 3, 4]
                    start-timestamp=2025-01-01T02:00:00.0001                    | [3, 4]
                    start-timestamp=2024-01-01                                  | [1, 2, 3, 4]
                    start-timestamp=2025-01-02                                  | []
                    end-timestamp=1735700400000                                 | [1, 2]
                    end-timestamp=2024-01-01                                    | []
                    end-timestamp=9999-01-01                                    | [1, 2, 3, 4]
                    start-timestamp=2025-01-01T03:00+01:00; end-version=3       | [2, 3]
                    """)
    void optionsChooseTheVersions(String options, String expected) throws Exception {
        assertThat(read(with(options))).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    version=1; timestamp=2025-01-01                      | both say which snapshot
                    version=1; read-optimized=true                       | both say which snapshot
                    start-version=1; start-timestamp=2025-01-01          | both say where to start
                    end-version=1; end-timestamp=2025-01-01              | both say where to end
                    version=1; start-version=1                           | 'scan.start-version' is for reading commits
                    timestamp=2025-01-01; end-version=1                  | 'scan.end-version' is for reading commits
                    read-optimized=true; changes=changelog               | 'scan.changes' is for reading commits
                    version=1; consumer-id=a                             | 'scan.consumer-id' is for reading commits
                    changes=feed; on-change-commit=skip                  | does not apply
                    consumer-id=a                                        | a batch read does not take
                    start-version=3; end-version=2                       | before the start
                    start-timestamp=2025-01-02; end-timestamp=2025-01-01 | before the start
                    start-version=first                                  | 'earliest' or 'latest'
                    start-version=-1                                     | 'earliest' or 'latest'
                    start-version=6                                      | retained commits are 0 to 4
                    end-version=5                                        | retained commits are 0 to 4
                    version=5                                            | 0 to 4
                    start-timestamp=01/02/2025                           | yyyyMMddHHmmssSSS
                    start-offset={]                                      | malformed JSON
                    """)
    void wrongOptionsAreRefusedWhenTheSourceIsBuilt(String options, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(with(options).bounded()::build)
                .withMessageContainingAll(table.path(), reason);
    }

    @Test
    void aMissingTableIsRefusedWhateverTheQuery() {
        String path = folder.resolve("none").toString();
        for (DeltaSourceBuilder builder :
                new DeltaSourceBuilder[] {
                    DeltaSource.builder(path),
                    DeltaSource.builder(path).version(0),
                    DeltaSource.builder(path).timestamp(YEAR),
                    DeltaSource.builder(path).readOptimized(),
                    DeltaSource.builder(path).startAtEarliest()
                }) {
            assertThatThrownBy(builder::build)
                    .isInstanceOf(DeltaException.class)
                    .hasMessageContaining(path);
        }
    }

    @Test
    void timeWindowsTileWithoutOverlap() throws Exception {
        assertThat(read(source(table).startTimestamp(hour(1)).endTimestamp(hour(3))))
                .containsExactly("1", "2");
        assertThat(read(source(table).startTimestamp(hour(3)).endTimestamp(hour(3)))).isEmpty();
        assertThat(read(source(table).startTimestamp(hour(3)).endTimestamp(hour(5))))
                .containsExactly("3", "4");
    }

    @Test
    void aTimeWithoutAnOffsetIsInTheGivenZone() throws Exception {
        assertThat(read(with("start-timestamp=2025-01-01 12:00").timeZone(ZoneId.of("Asia/Tokyo"))))
                .containsExactly("3", "4");
    }

    @Test
    void startByTimeFindsTheVersionOnEitherSideOfEnablingInCommitTimestamps() throws Exception {
        new AlterTable(table.log())
                .setProperties(Map.of("delta.enableInCommitTimestamps", "true"))
                .commit();
        append(table, rows(6, 7));
        append(table, rows(7, 8));
        table.log().awaitMaintenance();
        long committed = table.log().getCommitInfoAt(7).inCommitTimestamp();
        // As after a copy of the table, the files' times say something else.
        raw.setTime(6, hour(-2).toEpochMilli()).setTime(7, hour(-1).toEpochMilli());

        assertThat(read(source(table).startTimestamp(hour(4)))).containsExactly("4", "6", "7");
        assertThat(read(source(table).startTimestamp(hour(5)))).containsExactly("6", "7");
        assertThat(
                        read(
                                source(table)
                                        .startTimestamp(Instant.ofEpochMilli(committed))
                                        .metadataColumns("_commit_timestamp")))
                .containsExactly("7, " + Instant.ofEpochMilli(committed));
    }

    @Test
    void latestMeansCommitsAfterTheSourceWasBuiltEvenAcrossARestart() throws Exception {
        DeltaSource source = source(table).startAtLatest().build();
        append(table, rows(5, 6));
        try (SimulatedJob job = new SimulatedJob()) {
            job.restart(source, 2);
            job.run().restart(source, 1);
            assertThat(job.run().rows()).containsExactly("5");
        }
    }

    @Test
    void aStreamingReadWaitsForItsEndVersion() throws Exception {
        DeltaSourceBuilder builder = source(table).startVersion(4).endVersion(5);
        assertThat(builder.build().getBoundedness()).isEqualTo(Boundedness.BOUNDED);
        try (SimulatedJob job = SimulatedJob.start(builder, 2)) {
            assertThat(job.run().hasEnded()).isFalse();
            append(table, rows(5, 6));
            append(table, rows(6, 7));
            assertThat(job.poll().rows()).containsExactly("4", "5");
            assertThat(job.hasEnded()).isTrue();
        }
    }

    @Test
    void aStreamingReadOfAFutureWindowTakesOnlyTheCommitsInIt() throws Exception {
        Instant start = Instant.ofEpochMilli(System.currentTimeMillis()).plusSeconds(3600);
        try (SimulatedJob job =
                SimulatedJob.start(
                        source(table).startTimestamp(start).endTimestamp(start.plusMillis(1)), 1)) {
            job.run();
            for (long version = 5; version <= 7; version++) {
                append(table, rows(version, version + 1));
                table.log().awaitMaintenance();
                raw.setTime(version, start.toEpochMilli() + version - 6);
            }
            assertThat(job.poll().rows()).containsExactly("6");
            assertThat(job.hasEnded()).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResumedReadIgnoresALaterStartTime(boolean hasState) throws Exception {
        DeltaSourceBuilder first = source(table).startTimestamp(hour(4).plusSeconds(1));

        assertThat(resumeAfterVersions5And6(first, source(table).startTimestamp(hour(9)), hasState))
                .containsExactly("5", "6");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResumedReadKeepsAStartTimeThatLayAhead(boolean hasState) throws Exception {
        DeltaSourceBuilder builder = source(table).startTimestamp(hour(6));

        assertThat(resumeAfterVersions5And6(builder, builder, hasState)).containsExactly("6");
    }

    private List<String> resumeAfterVersions5And6(
            DeltaSourceBuilder first, DeltaSourceBuilder second, boolean hasState)
            throws Exception {
        try (SimulatedJob job = SimulatedJob.start(hasState ? first : first.consumerId("c"), 1)) {
            job.run().checkpoint();
            for (long version = 5; version <= 6; version++) {
                append(table, rows(version, version + 1));
                table.log().awaitMaintenance();
                raw.setTime(version, hour(version).toEpochMilli());
            }
            if (hasState) {
                job.restart(second.build(), 1);
                return job.run().rows();
            }
        }
        try (SimulatedJob job = SimulatedJob.start(second.consumerId("c"), 1)) {
            return job.run().rows();
        }
    }

    @Test
    void aJobLogsItsStartAndMeasuresTheTimeSinceItsLastPoll() throws Exception {
        DeltaSourceBuilder builder = source(table).startVersion(2);
        try (CapturedLog log = new CapturedLog();
                SimulatedJob job = SimulatedJob.start(builder, 1)) {
            assertThat(log.text())
                    .contains("starting at offset " + builder.build().getStartOffset().toJson());

            job.run();
            Await.until("time passes", () -> job.coordinator().gauge("millisSinceLastPoll") > 50);
            long before = System.nanoTime();
            assertThat(job.poll().coordinator().gauge("millisSinceLastPoll"))
                    .isLessThanOrEqualTo((System.nanoTime() - before) / 1_000_000);
        }
    }

    @Test
    void aStartThatTheLogHasDroppedIsRefusedUnlessLossIsAccepted() throws Exception {
        raw.checkpoint().delete(0, 2);

        for (String start : new String[] {"start-version=2", "start-timestamp=2025-01-01 02:30"}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(with(start).bounded()::build)
                    .withMessageContainingAll("version 2, which is gone", "3 to 4");
            assertThat(read(with(start).failOnDataLoss(false))).containsExactly("3", "4");
        }
        assertThat(read(source(table).startAtEarliest())).containsExactly("3", "4");
    }

    @Test
    void aJobRestoresAlthoughItsStartVersionIsLongGone() throws Exception {
        try (SimulatedJob job = SimulatedJob.start(source(table).startVersion(1), 1)) {
            job.run().checkpoint();
            raw.checkpoint().delete(0, 3);
            append(table, rows(5, 6));

            job.restart(source(table).startVersion(1).build(), 1);
            assertThat(job.run().rows()).containsExactly("1", "2", "3", "4", "5");
        }
    }

    @Test
    void readOptimizedTakesTheNewestVersionWithoutVectors() throws Exception {
        assertThat(source(table).readOptimized().build().getStartOffset().getVersion())
                .isEqualTo(4);
        table.delete(row -> id(row) == 1);
        table.commit("OPTIMIZE", Fixtures.rewrite(table, rows(2, 5), false));
        append(table, rows(7, 8));
        table.delete(row -> id(row) == 2);
        // Adding a file again, as recomputed statistics do, must not be taken for its first vector.
        table.commit(
                "COMPUTE STATS", table.files().stream().map(f -> f.withDataChange(false)).toList());
        append(table, rows(10, 11));

        assertThat(read(source(table).readOptimized()))
                .containsExactlyInAnyOrder("2", "3", "4", "7");

        table.log().awaitMaintenance();
        raw.checkpoint().delete(0, 9);
        assertThatThrownBy(source(table).readOptimized()::build)
                .hasMessageContainingAll(table.path(), "every retained version", "sys.optimize");
    }
}
