package io.deltaj.flink.sink.upsert;

import static io.deltaj.flink.sink.People.change;
import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.DeltaOptions.OnBadRow;
import io.deltaj.flink.options.DeltaOptions.PartitionOverwrite;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.Rejections;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

import java.util.Map;

/** Keys that the committer merges again get what the writers would have given them. */
class MergeAtCommitTest extends SinkFixture {
    private static RowData delete(int id, Integer order) {
        return change(RowKind.DELETE, id, null, order);
    }

    /** No pending file fits the table after this, so the committer merges every key again. */
    private void addConstraint() {
        Rejections.constrain(path, "small", "v < 100");
    }

    /** A writer that has rows cannot read the stored ones after this. */
    private void changeAProperty() {
        OtherEngine.alter(path, metadata -> metadata.withProperty("owner", "ada"));
    }

    @Test
    void aFlushThatWasRewrittenForItsCommitBeatsNoPutAfterATruncate() throws Exception {
        People.create(path);
        SinkHarness job = streaming(keyedSink().orderBy("v")).start(1);
        Checkpoint pending = job.write(put(1, "oslo", 9), delete(2, 9)).barrier();
        addConstraint();
        job.complete(pending);

        table.commit("TRUNCATE", table.files().stream().map(file -> file.remove(0, true)).toList());
        job.write(put(1, "rome", 3), put(2, "rome", 3)).checkpoint();

        assertThat(People.people(table)).containsExactly("1:rome:3", "2:rome:3");
    }

    @Test
    void underFirstADeleteThatLostToTheRowRemovesAnOlderRowThatAnotherJobCommitsMeanwhile()
            throws Exception {
        People.create(path).append(Row.of(1, "oslo", 9));
        DeltaSinkBuilder first = keyedSink().merge(Merge.FIRST).orderBy("v");
        SinkHarness job = streaming(first).start(1);

        Checkpoint pending = job.write(delete(1, 5)).barrier();
        batch(first).start(1).write(put(1, "rome", 3)).endInput();
        job.complete(pending);

        assertThat(People.people(table)).isEmpty();
    }

    @Test
    void underFirstAPutStandsWhenAnotherJobsDeleteDropsTheOlderPutThatOvertookIt()
            throws Exception {
        People.create(path);
        DeltaSinkBuilder first = keyedSink().merge(Merge.FIRST).orderBy("v");
        SinkHarness job = streaming(first).start(1);

        Checkpoint pending = job.write(put(1, "oslo", 9), put(1, "rome", 3)).barrier();
        batch(first).start(1).write(delete(1, 5)).endInput();
        job.complete(pending);

        assertThat(People.people(table)).containsExactly("1:oslo:9");
    }

    @Test
    void aKeyWithOnlyRejectedEventsKeepsItsRowWhenTheTableChangesBeforeTheFlush() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1), Row.of(2, "oslo", 1));
        SinkHarness job = streaming(keyedSink().orderBy("v").onBadRow(OnBadRow.REJECT)).start(1);

        job.write(delete(1, null), put(2, "rome", 2));
        changeAProperty();
        job.checkpoint();

        assertThat(People.people(table)).containsExactly("1:oslo:1", "2:rome:2");
        assertThat(Rejections.values(path, "id")).containsExactly(1);
    }

    @Test
    void anOverwriteKeepsItsPartialRowsWhenItsFilesNoLongerFit() throws Exception {
        People.create(path).append(Row.of(8, "oslo", 1), Row.of(9, "rome", 1));
        SinkHarness job =
                batch(
                        keyedSink()
                                .merge(Merge.PARTIAL)
                                .overwrite()
                                .partitionOverwrite(PartitionOverwrite.DYNAMIC));

        job.start(1).write(put(1, null, 2), put(1, "rome", null)).endWriters();
        addConstraint();
        job.endCommitter();

        assertThat(People.people(table)).containsExactly("1:rome:2", "8:oslo:1");
    }

    @Test
    void aDynamicOverwriteReplacesOnlyThePartitionsOfItsMergedRows() throws Exception {
        People.create(path).append(Row.of(8, "oslo", 1), Row.of(9, "rome", 1));
        SinkHarness job =
                streaming(
                                keyedSink()
                                        .merge(Merge.PARTIAL)
                                        .orderBy("v")
                                        .overwrite()
                                        .partitionOverwrite(PartitionOverwrite.DYNAMIC))
                        .start(1);

        job.write(put(1, "rome", 2)).checkpoint();
        job.write(put(1, "oslo", 1)).endInput().checkpoint();

        assertThat(People.people(table)).containsExactly("1:rome:2", "8:oslo:1");
    }

    @Test
    void underFirstADeleteMeetsThePutBeforeIt() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 7), Row.of(2, "oslo", 7));
        SinkHarness job = streaming(keyedSink().merge(Merge.FIRST).orderBy("v")).start(1);

        job.write(put(1, "rome", 2), delete(1, 4));
        job.write(put(2, "rome", 2), delete(2, 4), put(2, "bern", 9));
        SinkHarness.Checkpoint pending = job.barrier();
        addConstraint();
        job.complete(pending);

        assertThat(People.people(table)).containsExactly("2:bern:9");
    }

    @Test
    void underFirstADeleteMeetsAPendingPutThatIsUndecided() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 7));
        SinkHarness job = streaming(keyedSink().merge(Merge.FIRST).orderBy("v")).start(1);

        job.write(put(1, "rome", 2));
        changeAProperty();
        job.barrier();
        job.write(delete(1, 4)).checkpoint();

        assertThat(table.rows()).isEmpty();
    }

    @Test
    void aRepeatedDeleteMeetsAPendingPutOfItsOrderThatIsUndecided() throws Exception {
        People.create(path);
        SinkHarness job = streaming(keyedSink().orderBy("v")).start(1);
        job.write(delete(1, 4)).checkpoint();

        job.write(put(1, "rome", 4));
        changeAProperty();
        job.barrier();
        job.write(delete(1, 4)).checkpoint();

        assertThat(table.rows()).isEmpty();
    }

    @Test
    void aDeleteThatLostStillKeepsOlderPutsOutOfItsOwnCommit() throws Exception {
        People.create(path).append(Row.of(1, null, 5));
        SinkHarness job = streaming(keyedSink().merge(Merge.PARTIAL).orderBy("v")).start(1);

        job.write(delete(1, 4)).abortAfter(0);
        SinkHarness.Checkpoint pending = job.write(put(1, "old", 3), put(1, null, 6)).barrier();
        addConstraint();
        job.complete(pending);

        assertThat(table.rows()).containsExactly(Row.of(1, null, 6));
    }

    @Test
    void aPutThatIsRejectedAtTheCommitGivesWayToTheOneItOvertook() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1));
        SinkHarness job = streaming(keyedSink().orderBy("v").onBadRow(OnBadRow.REJECT)).start(1);

        SinkHarness.Checkpoint pending =
                job.write(put(1, "rome", 2), put(1, "bern", 100), put(1, "bern", 101)).barrier();
        addConstraint();
        job.complete(pending);

        assertThat(People.people(table)).containsExactly("1:rome:2");
        assertThat(Rejections.values(path, "v")).containsExactly(100, 101);
    }

    @Test
    void aDeleteIsRememberedThoughAnotherJobTookTheIdOfItsNewOrderColumn() throws Exception {
        TestTables.create(
                path,
                "id INT",
                Map.of("delta.enableDeletionVectors", "true", "delta.columnMapping.mode", "name"));
        DeltaSinkBuilder ordered =
                keyedSink("id INT, lsn INT", "id")
                        .orderBy("lsn")
                        .deleteWhen("lsn = 5")
                        .schemaEvolution(SchemaEvolution.MERGE);
        SinkHarness job = streaming(ordered).start(1);

        SinkHarness.Checkpoint pending = job.write(put(1, 5)).barrier();
        batch(keyedSink("id INT, other INT", "id").schemaEvolution(SchemaEvolution.MERGE))
                .start(1)
                .write(put(2, 0))
                .endInput();
        job.complete(pending);
        job.write(put(1, 4)).checkpoint();

        assertThat(table.ids()).containsExactly(2);
    }

    @Test
    void aDeleteThatLostStillRemovesAPendingPartialRowOnceOthersDeleteTheNewerOne()
            throws Exception {
        People.create(path).append(Row.of(1, null, 9));
        SinkHarness job = streaming(keyedSink().merge(Merge.PARTIAL).orderBy("v")).start(1);

        job.write(put(1, "rome", 3)).barrier();
        Checkpoint pending = job.write(delete(1, 4)).barrier();
        table.delete(row -> true);
        job.complete(pending);

        assertThat(table.rows()).isEmpty();
    }
}
