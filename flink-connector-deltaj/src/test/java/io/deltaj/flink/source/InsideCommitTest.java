package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.rewrite;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.log.action.Action;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.testutils.source.reader.TestingReaderContext;
import org.apache.flink.connector.testutils.source.reader.TestingReaderOutput;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Where a checkpoint may fall inside a commit, and what restoring it gives. */
class InsideCommitTest {
    private static final int ROWS = 40;

    @TempDir Path folder;

    /** Updates three rows in four, deletes one and inserts one, in version 2. */
    private Table updated(boolean keyed, boolean changeFeed) throws Exception {
        Table table =
                keyed
                        ? Fixtures.keyedAmounts(folder, changeFeed)
                        : Fixtures.amounts(folder, changeFeed);
        table.append(LongStream.range(0, ROWS).mapToObj(id -> Row.of(id, 0L)).toList());
        List<Row> after = new ArrayList<>(List.of(Row.of((long) ROWS, 9L)));
        List<Row> changes =
                new ArrayList<>(List.of(Row.ofKind(RowKind.DELETE, 0L, 0L), after.get(0)));
        for (long id = 1; id < ROWS; id++) {
            after.add(Row.of(id, id % 4));
            if (id % 4 > 0) {
                changes.add(Row.ofKind(RowKind.UPDATE_BEFORE, id, 0L));
                changes.add(Row.ofKind(RowKind.UPDATE_AFTER, id, id % 4));
            }
        }
        List<Action> actions = rewrite(table, after, true);
        if (changeFeed) {
            actions.addAll(Fixtures.changeFile(table, changes));
        }
        table.commit("MERGE", actions);
        return table;
    }

    private static DeltaSourceBuilder changelog(Table table) {
        return source(table).changes(ChangeMode.CHANGELOG);
    }

    /** Returns the reader's offset after each poll inside version 2, by the rows emitted so far. */
    private static Map<Integer, DeltaOffset> offsets(Table table, Duration checkpointTimeout)
            throws Exception {
        DeltaSourceBuilder builder = changelog(table).startVersion(2);
        TestingReaderContext context =
                new TestingReaderContext(
                        new Configuration()
                                .set(CheckpointingOptions.CHECKPOINTING_TIMEOUT, checkpointTimeout),
                        UnregisteredMetricsGroup.createSourceReaderMetricGroup());
        TestingReaderOutput<RowData> output = new TestingReaderOutput<>();
        Map<Integer, DeltaOffset> offsets = new TreeMap<>();
        String tableId = table.snapshot().getMetadata().id();
        try (SimulatedJob job = SimulatedJob.start(builder, 1);
                SourceReader<RowData, DeltaSplit> reader = builder.build().createReader(context)) {
            reader.addSplits(job.plan().reader(0).splits());
            reader.start();
            reader.handleSourceEvents(new CoordinatorEvents.RestoreApproved());
            for (List<DeltaSplit> rest = reader.snapshotState(0);
                    !rest.isEmpty();
                    rest = reader.snapshotState(0)) {
                StoredOffset offset = new StoredOffset(tableId, rest.get(0).cursor());
                offsets.put(
                        output.getEmittedRecords().size(), DeltaOffset.fromJson(offset.toJson()));
                reader.isAvailable().get();
                reader.pollNext(output);
            }
        }
        return offsets;
    }

    @Test
    void aCancelledReaderDoesNotFinishTheVersionThatItHolds() throws Exception {
        DeltaSourceBuilder builder = changelog(updated(false, false)).startVersion(2);
        TestingReaderOutput<RowData> cancelling =
                new TestingReaderOutput<>() {
                    @Override
                    public void collect(RowData row, long timestamp) {
                        collect(row);
                        Thread.currentThread().interrupt();
                    }
                };
        try (SimulatedJob job = SimulatedJob.start(builder, 1);
                SourceReader<RowData, DeltaSplit> reader =
                        builder.build().createReader(new TestingReaderContext())) {
            reader.addSplits(job.plan().reader(0).splits());
            reader.start();
            reader.handleSourceEvents(new CoordinatorEvents.RestoreApproved());

            assertThatThrownBy(
                            () -> {
                                while (cancelling.getEmittedRecords().isEmpty()) {
                                    reader.isAvailable().get();
                                    reader.pollNext(cancelling);
                                }
                            })
                    .isInstanceOf(InterruptedException.class);
            assertThat(cancelling.getEmittedRecords()).hasSize(1);
        } finally {
            Thread.interrupted();
        }
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void anOffsetInsideACommitGivesItsRestUnderAnyFilterAndColumns(boolean keyed, boolean feed)
            throws Exception {
        Table table = updated(keyed, feed);
        List<String> all = read(changelog(table).startVersion(2));
        Map<Integer, DeltaOffset> offsets = offsets(table, Duration.ZERO);

        assertThat(all).hasSize(62);
        assertThat(offsets).hasSizeGreaterThan(4);
        for (Map.Entry<Integer, DeltaOffset> offset : offsets.entrySet()) {
            List<String> rest = all.subList(offset.getKey(), all.size());
            DeltaSourceBuilder resumed = changelog(table).startOffset(offset.getValue());
            assertThat(read(resumed)).isEqualTo(rest);
            assertThat(read(resumed.columns("id").filter("id % 10 = 5")))
                    .isEqualTo(
                            rest.stream()
                                    .map(row -> row.substring(0, row.indexOf(',')))
                                    .filter(row -> row.endsWith("5"))
                                    .toList());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withoutAKeyNoCheckpointFallsInsideACommit(boolean feed) throws Exception {
        assertThat(offsets(updated(false, feed), Duration.ofMinutes(10))).containsOnlyKeys(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withAKeyAJobThatFailsAfterEachCheckpointNeverLacksAnUpdatedRow(boolean feed)
            throws Exception {
        DeltaSourceBuilder builder = changelog(updated(true, feed)).startVersion(2);
        List<String> all = read(builder);
        builder.bounded(false);
        try (SimulatedJob job = SimulatedJob.start(builder, 1)) {
            int restores = 0;
            for (; job.rows().size() < all.size(); restores++) {
                job.plan().reader(0).step();
                job.checkpoint();
                assertThat(job.rows()).last().asString().doesNotStartWith("-U");
                job.restart(builder.build(), 1);
            }
            assertThat(restores).isGreaterThan(30);
            assertThat(job.run().rows()).isEqualTo(all);
        }
    }

    @Test
    void anOffsetAmongTheKeysOfACommitIsRefusedUnderAnotherKey() throws Exception {
        Table table = updated(true, false);
        DeltaOffset inside = List.copyOf(offsets(table, Duration.ZERO).values()).get(1);

        assertThat(inside.toJson()).contains("\"part\":\"keys\",\"key\":\"id BIGINT\",\"hash\":");
        for (DeltaSourceBuilder other :
                List.of(
                        changelog(table).primaryKey(List.of("amount")),
                        source(table).changes(ChangeMode.FEED))) {
            assertThatThrownBy(() -> read(other.startOffset(inside)))
                    .hasMessageContainingAll(
                            table.path(), "the key (id BIGINT)", "'scan.start-version' = '2'");
        }
    }

    /**
     * The table has the key {@code id}. Version 2 rewrites its file and keeps row 1 as it is, and
     * version 3 has a change file. Each state was taken after the first row of a version.
     */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    rewrite | -D 2, 0; -D 3, 0; 1, 0; 2, 1; 3, 1 | 2
                    change-file | -U 2, 1; -D 3, 1; +U 1, 5; +U 2, 5; +U 4, 1 | 3
                    one-split | -D 2, 0; -D 3, 0; 1, 0; 2, 1; 3, 1; -U 1, 0; -U 2, 1; -D 3, 1; +U 1, 5; +U 2, 5; +U 4, 1 | 3
                    """)
    void stateOfVersion1FinishesItsCommitInTheOldOrder(String name, String rest, long lastOld)
            throws Exception {
        List<String> expected = new ArrayList<>(List.of(rest.split("; ")));
        expected.addAll(read(storedChangelog().startVersion(lastOld + 1)));

        assertThat(restore(name, 1)).isEqualTo(expected);
    }

    /** The state was taken after the first key of version 2. */
    @Test
    void stateOfVersion2FinishesItsCommitKeyByKey() throws Exception {
        List<String> all = read(storedChangelog().startVersion(2));

        assertThat(all).hasSize(10);
        assertThat(restore("keys", 2)).isEqualTo(all.subList(2, 10));
    }

    private static Path stored(String name) throws Exception {
        return Path.of(InsideCommitTest.class.getResource("inside-commit/" + name).toURI());
    }

    private static DeltaSourceBuilder storedChangelog() throws Exception {
        return DeltaSource.builder(stored("table").toString()).changes(ChangeMode.CHANGELOG);
    }

    private static List<String> restore(String name, int format) throws Exception {
        byte[] enumerator = Files.readAllBytes(stored(name + "-enumerator-v" + format + ".bin"));
        byte[] split = Files.readAllBytes(stored(name + "-split-v" + format + ".bin"));
        try (SimulatedJob job = new SimulatedJob()) {
            job.adopt(new SimulatedJob.Checkpoint(0, enumerator, List.of(List.of(split)), 0));
            job.restart(storedChangelog().build(), 2);
            return job.run().rows();
        }
    }

    /** Positions among keys are stored, so the order of the keys must never change. */
    @Test
    void theOrderOfKeysIsFixed() throws Exception {
        assertThat(read(changelog(updated(true, false)).startVersion(2).columns("id")))
                .filteredOn(row -> row.startsWith("+U"))
                .startsWith("+U 19", "+U 26", "+U 23", "+U 37", "+U 33", "+U 10");
    }
}
