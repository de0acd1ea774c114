package io.deltaj.flink.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.maintenance.restore.RestoreResult;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Shared;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

class RestoreTableTest {
    @TempDir Path root;
    private TestTables.Table rows;

    private DeltaMaintenance create() {
        rows = TestTables.create(root, "id INT", TestTables.DELETION_VECTORS);
        rows.append(Row.of(1), Row.of(2));
        return DeltaMaintenance.forTable(root.toString());
    }

    @Test
    void bringsBackRowsSchemaAndPropertiesInOneCommitAndKeepsTheProtocol() {
        DeltaMaintenance table = create();
        Snapshot original = rows.snapshot();
        rows.delete(row -> row.getField(0).equals(1));
        rows.append(Row.of(3));
        rows.alter(
                metadata ->
                        metadata.withSchema(
                                        metadata.schema().add("at", PrimitiveType.TIMESTAMP_NTZ))
                                .withProperty("k", "v"));

        RestoreResult result = table.restoreToVersion(1);
        assertThat(
                        List.of(
                                result.version(),
                                result.filesRestored(),
                                result.filesRemoved(),
                                result.activeFiles()))
                .containsExactly(5L, 1L, 2L, 1L);
        assertThat(rows.rows()).containsExactlyInAnyOrder(Row.of(1), Row.of(2));
        assertThat(rows.snapshot().getMetadata()).isEqualTo(original.getMetadata());
        assertThat(rows.snapshot().getProtocol().readerFeatures()).contains("timestampNtz");
        assertThat(rows.log().getCommitInfoAt(5).operationParameters())
                .containsEntry("version", "1");

        table.restoreToVersion(3);
        assertThat(rows.rows()).containsExactlyInAnyOrder(Row.of(2), Row.of(3));
    }

    @Test
    void findsTheVersionOfATimeAndRefusesOneOutOfRange() throws IOException {
        DeltaMaintenance table = create();
        rows.append(Row.of(3));
        rows.log().awaitMaintenance();
        new RawLog(root).setTime(0, 1000).setTime(1, 2000).setTime(2, 3000);

        assertThat(table.restoreToTimestamp(Instant.ofEpochMilli(2999)).restoredVersion())
                .isEqualTo(1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table.restoreToTimestamp(Instant.EPOCH));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table.restoreToVersion(9))
                .withMessageContaining("0 to 3");
    }

    @Test
    void vacuumedDataAndVectorFilesAreNamed() {
        DeltaMaintenance table = create();
        long withVector = rows.delete(row -> row.getField(0).equals(1));
        AddFile file = rows.files().get(0);
        rows.commit("DELETE", List.of(file.remove(1, true)));
        long end = table.vacuum().retain(Duration.ZERO).force(true).run().version().orElseThrow();

        assertThatThrownBy(() -> table.restoreToVersion(withVector))
                .hasMessageContainingAll(root.toString(), file.path(), "deletion_vector");
        assertThat(rows.snapshot().getVersion()).isEqualTo(end);
    }

    @Test
    void vacuumThatStartsDuringTheChecksStopsItUntilThatStartIsOld() throws IOException {
        DeltaMaintenance table = create();
        rows.commit("DELETE", List.of(rows.files().get(0).remove(1, true)));
        FaultyStorage storage =
                new FaultyStorage()
                        .before(
                                FaultyStorage.once(
                                        Op.PUT_IF_ABSENT,
                                        "3.json",
                                        call -> rows.commit("VACUUM START", List.of())));

        assertThatThrownBy(() -> DeltaMaintenance.forTable(storage.path(root)).restoreToVersion(1))
                .hasMessageContaining("has not ended");
        rows.log().awaitMaintenance();
        for (int version = 0; version <= 3; version++) {
            new RawLog(root)
                    .setTime(
                            version,
                            System.currentTimeMillis() - Duration.ofMinutes(61).toMillis());
        }
        assertThat(table.restoreToVersion(1).filesRestored()).isEqualTo(1);
    }

    @Test
    void appendThatWinsTheRaceIsUndoneToo() {
        create();
        FaultyStorage storage =
                new FaultyStorage()
                        .before(
                                FaultyStorage.once(
                                        Op.PUT_IF_ABSENT,
                                        "2.json",
                                        call -> rows.append(Row.of(9))));

        assertThat(DeltaMaintenance.forTable(storage.path(root)).restoreToVersion(1).version())
                .isEqualTo(3);
        assertThat(rows.rows()).containsExactlyInAnyOrder(Row.of(1), Row.of(2));
    }

    @Test
    void fileThatStaysKeepsTheRowIdsThatItWasGivenLater() {
        DeltaMaintenance table = create();
        rows.alter(metadata -> metadata.withProperty("delta.enableRowTracking", "true"));
        AddFile tracked = rows.files().get(0);
        rows.delete(row -> row.getField(0).equals(1));

        table.restoreToVersion(1);

        assertThat(tracked.baseRowId()).isNotNull();
        assertThat(rows.files()).containsExactly(tracked.withDataChange(true));
    }

    @Test
    void versionFromBeforeRowTrackingWasSuspendedIsRefused() {
        rows = TestTables.create(root, "id INT", Map.of("delta.enableRowTracking", "true"));
        rows.append(Row.of(1));
        rows.alter(
                metadata ->
                        metadata.withProperty("delta.enableRowTracking", "false")
                                .withProperty("delta.rowTrackingSuspended", "true"));

        assertThatThrownBy(() -> DeltaMaintenance.forTable(root.toString()).restoreToVersion(1))
                .hasMessageContaining("row ids could repeat");
    }

    @Test
    void identityCounterNeverGoesBack() {
        rows = TestTables.open(Shared.copy(Corpus.table("spark/identity"), root));
        StructType latest = rows.snapshot().getSchema();
        assertThat(latest.get(0).metadata()).containsKey(FieldKeys.IDENTITY_HIGH_WATER_MARK);
        for (long version : new long[] {0, 1}) {
            DeltaMaintenance.forTable(root.toString()).restoreToVersion(version);
            assertThat(rows.rows()).hasSameElementsAs(rows.rows(version));
            assertThat(rows.snapshot().getSchema()).isEqualTo(latest);
        }
    }

    @ParameterizedTest
    @CsvSource({"-1, -5, -1, -9, -9", "1, 9, 1, 5, 9", "1, 5, 2, 9, 5"})
    void identityCounterIsTheFurtherOneOfTheSameSequence(
            long step, long mark, long laterStep, long laterMark, long restored) {
        assertThat(
                        MetadataRules.restore(counting(laterStep, laterMark), counting(step, mark))
                                .schema())
                .isEqualTo(counting(step, restored).schema());
    }

    private static Metadata counting(long step, long mark) {
        Map<String, Object> identity =
                Map.of(
                        FieldKeys.IDENTITY_START,
                        1L,
                        FieldKeys.IDENTITY_STEP,
                        step,
                        FieldKeys.IDENTITY_HIGH_WATER_MARK,
                        mark);
        return Metadata.of(
                StructType.of(new StructField("id", PrimitiveType.LONG, true, identity)),
                List.of(),
                Map.of());
    }

    @ParameterizedTest
    @ValueSource(strings = {"modern", "column-mapping", "type-widening", "dv-cdf"})
    void versionsOfSparksTablesCanBeRestored(String name) {
        rows = TestTables.open(Shared.copy(Corpus.table("spark/" + name), root));
        DeltaMaintenance table = DeltaMaintenance.forTable(root.toString());
        long earliest = rows.log().earliestSnapshot();
        for (long version = rows.snapshot().getVersion() - 1; version >= earliest; version -= 2) {
            Snapshot earlier = rows.log().getSnapshotForVersionAsOf(version);
            table.restoreToVersion(version);
            assertThat(rows.lines()).as("version %d", version).isEqualTo(rows.lines(earlier));
        }
    }
}
