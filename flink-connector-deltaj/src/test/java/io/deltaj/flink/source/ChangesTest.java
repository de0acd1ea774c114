package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.id;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;
import io.deltaj.log.Operation;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

class ChangesTest {
    @TempDir Path folder;

    private static DeltaSourceBuilder changelog(Table table, long from) {
        return source(table).changes(ChangeMode.CHANGELOG).startVersion(from);
    }

    @TestFactory
    Stream<DynamicTest> theFeedOfEachCorpusTableIsSparks() {
        return Corpus.reads("changes").stream()
                .map(read -> DynamicTest.dynamicTest(read.toString(), () -> checkFeed(read)));
    }

    private static void checkFeed(Corpus.Read read) throws Exception {
        DeltaSourceBuilder feed =
                DeltaSource.builder(read.table().toString())
                        .changes(ChangeMode.FEED)
                        .metadataColumns("_change_type", "_commit_version")
                        .startVersion(read.spec().get("from").asLong())
                        .endVersion(read.spec().get("to").asLong());
        for (boolean batch : new boolean[] {true, false}) {
            var type = feed.bounded(batch).build().getRowType();
            assertThat(type.getFieldNames()).isEqualTo(read.columns());
            try (SimulatedJob job = SimulatedJob.start(feed, 3)) {
                assertThat(job.run().rowData())
                        .allMatch(row -> row.getRowKind() == RowKind.INSERT)
                        .map(row -> RowText.of(row, type))
                        .containsExactlyInAnyOrderElementsOf(read.expectedRows());
            }
        }
    }

    @Test
    void twoDeletesOnOneFileInOnePollEachUseTheirOwnVector() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 5));
        try (SimulatedJob job =
                SimulatedJob.start(changelog(table, 2).metadataColumns("_commit_version"), 2)) {
            job.run();
            table.delete(row -> id(row) == 3);
            table.delete(row -> id(row) < 3);
            assertThat(job.poll().rows()).containsExactly("-D 3, 2", "-D 1, 3", "-D 2, 3");
        }
    }

    @Test
    void aVectorThatShrinksOrIsSwappedBringsRowsBack() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 5));
        AddFile whole = table.files().get(0);
        table.delete(row -> id(row) <= 2);
        AddFile withoutTwo = table.files().get(0);
        table.commit("RESTORE", List.of(whole, withoutTwo.remove(1, true)));
        table.delete(row -> id(row) == 4);
        table.commit("RESTORE", List.of(withoutTwo, table.files().get(0).remove(1, true)));

        assertThat(read(changelog(table, 3)))
                .containsExactly("1", "2", "-D 4", "-D 1", "-D 2", "4");
        assertThatThrownBy(
                        () ->
                                read(
                                        source(table)
                                                .startVersion(4)
                                                .onChangeCommit(OnChangeCommit.IGNORE_DELETES)))
                .hasMessageContaining("version 5 (RESTORE) changes rows");
    }

    @Test
    void withoutAChangeFeedARewriteRetractsTheRowsItDropsBeforeAddingTheNewOnes() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 4));
        table.delete(row -> id(row) == 1);
        long version = table.commit("UPDATE", Fixtures.rewrite(table, rows(3, 5), true));

        assertThat(read(changelog(table, version))).containsExactly("-D 2", "4");
        assertThat(read(source(table).changes(ChangeMode.FEED).startVersion(version)))
                .map(row -> row.substring(0, row.lastIndexOf(',')))
                .containsExactly("2, delete, 3", "4, insert, 3");
    }

    @Test
    void aCommitWithChangeFilesIsReadFromThemAloneWithRetractionsFirst() throws Exception {
        Table table = Fixtures.amounts(folder, true);
        append(table, List.of(Row.of(1L, 10L), Row.of(2L, 20L)));
        List<Action> actions =
                Fixtures.rewrite(table, List.of(Row.of(2L, 10L), Row.of(3L, 20L)), true);
        actions.addAll(
                Fixtures.changeFile(
                        table,
                        List.of(
                                Row.ofKind(RowKind.UPDATE_BEFORE, 1L, 10L),
                                        Row.ofKind(RowKind.UPDATE_AFTER, 2L, 10L),
                                Row.ofKind(RowKind.UPDATE_BEFORE, 2L, 20L),
                                        Row.ofKind(RowKind.UPDATE_AFTER, 3L, 20L))));
        table.commit("UPDATE", actions);

        assertThat(read(changelog(table, 2)))
                .containsExactly("-U 1, 10", "-U 2, 20", "+U 2, 10", "+U 3, 20");
        assertThat(read(changelog(table, 2).columns("id").filter("amount = 20")))
                .containsExactly("-U 2", "+U 3");
    }

    @Test
    void aMergeThatRewritesFilesAndChangesNothingEmitsNothing() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 3));
        Operation merge =
                Operation.of("MERGE")
                        .withMetric("numTargetRowsInserted", 0)
                        .withMetric("numTargetRowsUpdated", 0)
                        .withMetric("numTargetRowsDeleted", 0);
        table.log().startTransaction().commit(Fixtures.rewrite(table, rows(1, 3), true), merge);

        assertThat(read(changelog(table, 2))).isEmpty();
        assertThat(read(source(table).startVersion(2))).isEmpty();

        // Without the metrics to say so, its rows are compared.
        table.commit("MERGE", Fixtures.rewrite(table, rows(1, 3), true));
        assertThat(read(changelog(table, 3))).isEmpty();
    }

    @Test
    void compactionYieldsNothing() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 3));
        table.commit("OPTIMIZE", Fixtures.rewrite(table, rows(1, 3), false));
        assertThat(read(source(table).startVersion(1))).containsExactly("1", "2");
        assertThat(read(changelog(table, 1))).containsExactly("1", "2");
    }

    @Test
    void anAppendingReadTreatsCommitsThatRemoveDataAsItIsTold() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 3));
        table.delete(row -> id(row) == 1);
        table.commit("DELETE", new ArrayList<>(List.of(table.files().get(0).remove(1, true))));
        append(table, rows(4, 5));
        table.commit("UPDATE", Fixtures.rewrite(table, rows(5, 6), true));
        append(table, rows(6, 7));
        DeltaSourceBuilder all = source(table).startVersion(1);

        assertThatThrownBy(() -> read(all))
                .hasMessageContainingAll(
                        table.path(),
                        "version 2 (DELETE) deletes rows",
                        "'ignore-deletes'",
                        "not committed");
        assertThat(read(all.onChangeCommit(OnChangeCommit.SKIP)))
                .containsExactly("1", "2", "4", "6");
        assertThat(read(all.onChangeCommit(OnChangeCommit.REEMIT)))
                .containsExactly("1", "2", "2", "4", "5", "6");
        assertThatThrownBy(() -> read(all.onChangeCommit(OnChangeCommit.IGNORE_DELETES)))
                .hasMessageContaining("version 5 (UPDATE) changes rows");
        assertThat(read(all.endVersion(4))).containsExactly("1", "2", "4");
    }

    @Test
    void changesWaitForACheckpointThatBeganAfterASharedSnapshot() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(1, 2));
        append(table, rows(2, 3));
        DeltaSourceBuilder builder =
                source(table).changes(ChangeMode.CHANGELOG).parallelSnapshot(true);
        try (SimulatedJob job = SimulatedJob.start(builder, 2)) {
            table.delete(row -> id(row) == 2);
            SimulatedJob.Checkpoint tooEarly = job.plan().barrier();
            job.poll().complete(tooEarly);

            assertThat(job.poll().rows()).containsExactlyInAnyOrder("1", "2");
            assertThat(job.reader(1).emitted()).isOne();
            assertThat(job.coordinator().backlogFlags()).containsExactly(true, false);

            job.checkpoint();
            assertThat(job.run().rows()).endsWith("-D 2");
        }
    }

    @Test
    void aSharedSnapshotIsRefusedWithoutAlignedCheckpoints() {
        DeltaSourceBuilder builder =
                source(Fixtures.ids(folder)).changes(ChangeMode.CHANGELOG).parallelSnapshot(true);
        for (JobCheckpoints checkpoints : List.of(JobCheckpoints.NONE, JobCheckpoints.UNALIGNED)) {
            assertThatThrownBy(() -> SimulatedJob.start(builder, 2, checkpoints))
                    .hasMessageContaining("'scan.parallel-snapshot' needs aligned checkpoints");
        }
    }
}
