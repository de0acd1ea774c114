package io.deltaj.flink.sink.upsert;

import static io.deltaj.flink.sink.People.CHANGE_FEED;
import static io.deltaj.flink.sink.People.delete;
import static io.deltaj.flink.sink.People.lastChanges;
import static io.deltaj.flink.sink.People.people;
import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.log.AlterTable;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.testing.FaultyStorage.Call;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.OtherEngine;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Another engine commits just before the sink does, or between its checkpoints. */
class UpsertBesideOthersTest extends SinkFixture {
    private SinkHarness job;

    @BeforeEach
    void startWithThreeKeys() throws Exception {
        People.create(path, CHANGE_FEED);
        job = streaming(keyedSink()).start(1);
        job.write(put(1, "oslo", 1), put(2, "oslo", 1), put(3, "oslo", 1)).checkpoint();
    }

    @Test
    void anOptimizeBringsNoOldValueBack() throws Exception {
        beforeNextCommit(() -> OtherEngine.optimize(table, table.files()));
        job.write(put(1, "oslo", 2), delete(2)).checkpoint();

        assertThat(people(table)).containsExactly("1:oslo:2", "3:oslo:1");
        assertThat(lastChanges(table))
                .containsExactlyInAnyOrder("-U 1:oslo:1", "+U 1:oslo:2", "-D 2:oslo:1");
    }

    @Test
    void aDeleteIsKeptAndTurnsAnUpdateIntoAnInsert() throws Exception {
        beforeNextCommit(() -> table.delete(row -> !row.getField(0).equals(2)));
        job.write(put(1, "oslo", 2), put(2, "oslo", 2)).checkpoint();

        assertThat(people(table)).containsExactly("1:oslo:2", "2:oslo:2");
        assertThat(lastChanges(table))
                .containsExactlyInAnyOrder("+I 1:oslo:2", "-U 2:oslo:1", "+U 2:oslo:2");
    }

    @Test
    void rowsThatARestoreBringsBackAreFoundAgain() throws Exception {
        job.write(put(1, "oslo", 2), delete(2)).checkpoint();
        beforeNextCommit(() -> OtherEngine.restoreTo(table, 1));
        job.write(put(1, "oslo", 3)).checkpoint();
        assertThat(people(table)).containsExactly("1:oslo:3", "2:oslo:1", "3:oslo:1");

        job.write(delete(2)).checkpoint();
        assertThat(people(table)).containsExactly("1:oslo:3", "3:oslo:1");
    }

    @Test
    void aRestoredRowIsFoundThoughTightStatisticsHadLeftItOut() throws Exception {
        table.append(Row.of(10, "rome", 0), Row.of(20, "rome", 0));
        long whole = table.snapshot().getVersion();
        table.delete(row -> row.getField(0).equals(20));
        AddFile file =
                table.files().stream()
                        .filter(add -> add.deletionVector() != null)
                        .findFirst()
                        .orElseThrow();
        String tight = file.stats().replace("\"id\":20", "\"id\":10").replace("false", "true");
        assertThat(tight).contains("\"maxValues\":{\"id\":10");
        table.commit("COMPUTE STATS", List.of(file.withStats(tight).withDataChange(false)));
        job.restore(job.checkpoint(), 1).write(put(1, "oslo", 2)).checkpoint();

        OtherEngine.restoreTo(table, whole);
        job.write(put(20, "oslo", 2)).checkpoint();

        assertThat(people(table)).contains("20:oslo:2").doesNotContain("20:rome:0");
    }

    @Test
    void aLostAttemptLeavesNoDeletionVectorBehind() throws Exception {
        beforeNextCommit(() -> table.append(Row.of(8, "rome", 0)));
        job.write(put(1, "oslo", 2)).checkpoint();

        try (Stream<Path> files = Files.list(path)) {
            assertThat(files)
                    .filteredOn(file -> file.getFileName().toString().startsWith("deletion_vector"))
                    .hasSize(1);
        }
        assertThat(people(table)).containsExactly("1:oslo:2", "2:oslo:1", "3:oslo:1", "8:rome:0");
    }

    @Test
    void anAppendOfTheSameKeysIsSuperseded() throws Exception {
        beforeNextCommit(() -> table.append(Row.of(8, "rome", 0), Row.of(9, "rome", 0)));
        job.write(put(8, "oslo", 2), delete(9), delete(3)).checkpoint();

        assertThat(people(table)).containsExactly("1:oslo:1", "2:oslo:1", "8:oslo:2");
        assertThat(lastChanges(table))
                .containsExactlyInAnyOrder(
                        "-U 8:rome:0", "+U 8:oslo:2", "-D 9:rome:0", "-D 3:oslo:1");
    }

    @Test
    void aNewColumnIsKeptAndItsValuesShowInPreImages() throws Exception {
        table.alter(now -> now.withSchema(now.schema().add("note", PrimitiveType.STRING)));
        table.append(Row.of(4, "rome", 1, "theirs"));
        job.write(put(4, "rome", 2)).checkpoint();

        assertThat(table.rows()).contains(Row.of(4, "rome", 2, null)).hasSize(4);
        assertThat(lastChanges(table)).containsExactlyInAnyOrder("-U 4:rome:1", "+U 4:rome:2");
    }

    @Test
    void aRenamedKeyIsRefusedUntilItHasItsNameAgain() throws Exception {
        new AlterTable(table.log())
                .setProperties(Map.of("delta.columnMapping.mode", "name"))
                .commit();
        Checkpoint pending = job.write(put(1, "oslo", 2), delete(2)).barrier();
        new AlterTable(table.log()).renameColumn(List.of("id"), "number").commit();

        assertThatThrownBy(() -> job.complete(pending))
                .hasStackTraceContaining("no longer has the primary key column `id`");

        new AlterTable(table.log()).renameColumn(List.of("number"), "id").commit();
        job.restore(pending, 1);
        assertThat(people(table)).contains("1:oslo:2").hasSize(2);
    }

    @Test
    void keysAreFoundAfterTheirColumnBecameAPartitionColumnDuringACheckpoint() throws Exception {
        job.write(put(2, "oslo", 2));
        repartition(People.COLUMNS, "id", put(2, "rome", 0), put(3, "rome", 0));
        job.checkpoint();
        job.write(put(4, "oslo", 2)).checkpoint();

        job.write(put(3, "oslo", 2)).checkpoint();

        assertThat(people(table)).containsExactly("2:oslo:2", "3:oslo:2", "4:oslo:2");
    }

    @Test
    void aPendingRowOfAnotherPartitioningIsReplaced() throws Exception {
        job.write(put(1, "oslo", 2)).barrier();
        repartition("id INT, city STRING NOT NULL, v INT NOT NULL", "v", put(1, "rome", 0));

        job.write(put(1, "bern", 3)).checkpoint();

        assertThat(people(table)).containsExactly("1:bern:3");
        assertThat(lastChanges(table)).containsExactlyInAnyOrder("-U 1:oslo:2", "+U 1:bern:3");
    }

    private void repartition(String columns, String by, RowData... rows) throws Exception {
        batch(
                        keyedSink(columns, "id")
                                .overwrite()
                                .schemaEvolution(SchemaEvolution.OVERWRITE)
                                .partitionBy(by))
                .start(1)
                .write(rows)
                .endInput();
    }

    @Test
    void aRaceLostToTooManyCommitsToReplayStillReadsOnlyWhatTheyChanged() throws Exception {
        job.write(put(4, "old", 1), put(6, "old", 1), put(7, "back", 1), put(8, "back", 1))
                .checkpoint();
        long whole = table.snapshot().getVersion();
        table.delete(row -> row.getField(0).equals(7));
        table.alter(now -> now.withProperty(CHANGE_FEED, "false"));
        beforeNextCommit(
                () -> {
                    OtherEngine.restoreTo(table, whole);
                    table.append(Row.of(5, "winner", 0));
                    for (int round = 0; round < 500; round++) {
                        table.commit("WRITE", List.of());
                    }
                    store.takeCalls();
                });

        job.write(put(4, "new", 2), put(5, "new", 2), delete(7)).checkpoint();

        assertThat(store.takeCalls())
                .filteredOn(call -> call.is(Op.OPEN, "city="))
                .extracting(call -> Path.of(call.path()).getParent().getFileName().toString())
                .containsOnly("city=new", "city=back", "city=winner");
        assertThat(people(table))
                .filteredOn(row -> !row.contains("oslo"))
                .containsExactly("4:new:2", "5:new:2", "6:old:1", "8:back:1");
    }

    @Test
    void filesThatCameAndWentWhileTheSinkWasIdleAreNotMissed() throws Exception {
        for (int round = 0; round < 2; round++) {
            List<AddFile> old = table.files();
            OtherEngine.optimize(table, old);
            Files.delete(Path.of(table.log().root().resolveUri(old.get(0).path()).path()));
        }
        job.write(put(1, "oslo", 2)).checkpoint();
        assertThat(people(table)).containsExactly("1:oslo:2", "2:oslo:1", "3:oslo:1");

        for (int round = 0; round < 505; round++) {
            table.commit("WRITE", List.of());
        }
        OtherEngine.optimize(table, table.files());
        job.write(delete(2)).checkpoint();
        assertThat(people(table)).containsExactly("1:oslo:2", "3:oslo:1");
    }

    @Test
    void aCommitReadsOnlyNewFilesAndAfterALostRaceOnlyTheWinners() throws Exception {
        table.alter(now -> now.withProperty(CHANGE_FEED, "false"));
        for (int id = 10; id < 30; id++) {
            job.write(put(id, "old", 1), put(-id, "old", 1)).checkpoint();
        }
        store.takeCalls();
        beforeNextCommit(() -> table.append(Row.of(10, "winner", 0)));
        job.write(put(10, "new", 2), delete(11)).checkpoint();

        assertThat(store.takeCalls())
                .filteredOn(call -> call.is(Op.OPEN, "city="))
                .extracting(Call::path)
                .extracting(file -> Path.of(file).getParent().getFileName().toString())
                .containsExactly("city=new", "city=winner");
        assertThat(people(table))
                .filteredOn(row -> row.matches("1[01]:.*"))
                .containsExactly("10:new:2");
    }
}
