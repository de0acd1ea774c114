package io.deltaj.flink.sink.upsert;

import static io.deltaj.flink.sink.People.CHANGE_FEED;
import static io.deltaj.flink.sink.People.delete;
import static io.deltaj.flink.sink.People.lastChanges;
import static io.deltaj.flink.sink.People.people;
import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.testing.FaultyStorage.Call;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.TestCluster;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Who reads and writes which files. The model test checks the rows under every mix of events. */
class UpsertWorkTest extends SinkFixture {
    @BeforeEach
    void createTable() {
        People.create(path, CHANGE_FEED);
    }

    @Test
    void theCommitterTouchesNoParquetFileWhileHintsHold() throws Exception {
        SinkHarness job = streaming(keyedSink()).start(3);
        job.write(puts(0, 300, 1)).checkpoint();
        Checkpoint first = job.write(puts(100, 400, 2)).write(delete(5)).barrier();
        Checkpoint second = job.write(puts(200, 500, 3)).write(delete(105)).barrier();

        assertThat(parquetCalls(() -> job.complete(first))).isEmpty();
        Checkpoint third = job.write(puts(5, 6, 4)).write(puts(450, 460, 4)).barrier();
        assertThat(parquetCalls(() -> job.complete(second))).isEmpty();
        assertThat(parquetCalls(() -> job.restore(third, 2))).isEmpty();

        assertThat(people(table)).hasSize(499).contains("5:oslo:4", "150:oslo:2", "499:oslo:3");
        assertThat(lastChanges(table)).hasSize(21).contains("+I 5:oslo:4", "-U 450:oslo:3");
    }

    @Test
    void hintsAndChangeFilesFollowRowsThroughARewrite() throws Exception {
        SinkHarness job = streaming(keyedSink()).start(1);
        job.write(puts(0, 100, 1)).checkpoint();
        job.write(puts(50, 200, 2)).checkpoint();
        Checkpoint first = job.write(puts(40, 60, 3)).barrier();
        DeltaMaintenance.forTable(path.toString()).optimize().run(TestCluster.batch());
        assertThat(table.files()).hasSize(1);
        Checkpoint second = job.write(puts(55, 65, 4)).barrier();

        assertThat(parquetCalls(() -> job.complete(first))).isEmpty();
        assertThat(parquetCalls(() -> job.complete(second))).isEmpty();

        assertThat(people(table)).hasSize(200).contains("39:oslo:1", "54:oslo:3", "64:oslo:4");
        assertThat(lastChanges(table)).hasSize(20).contains("-U 55:oslo:3", "-U 64:oslo:2");
    }

    @Test
    void aWriterReadsOnlyTheFilesOfItsRangeAndThoseOnce() throws Exception {
        table.alter(now -> now.withProperty(CHANGE_FEED, "false"));
        streaming(keyedSink()).start(4).write(puts(0, 400, 1)).checkpoint();

        SinkHarness job = streaming(keyedSink()).start(2);

        assertThat(opened(() -> job.write(puts(0, 200, 2)).checkpoint()))
                .hasSize(4)
                .doesNotHaveDuplicates();
        assertThat(opened(() -> job.write(puts(100, 300, 3)).checkpoint())).isEmpty();
        assertThat(people(table)).hasSize(400).contains("99:oslo:2", "299:oslo:3", "300:oslo:1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aKeyIsSoughtOnlyInFilesWhoseStatisticsAllowIt(boolean inBatch) throws Exception {
        table.alter(now -> now.withProperty(CHANGE_FEED, "false"));
        for (int id = 0; id < 50; id += 10) {
            table.append(Row.of(id, "city" + id, 0), Row.of(id + 5, "city" + id, 0));
        }
        SinkHarness job = inBatch ? batch(keyedSink()) : streaming(keyedSink());

        List<String> files =
                opened(
                        () -> {
                            job.start(1).write(put(5, "oslo", 1), delete(40), put(27, "oslo", 1));
                            if (inBatch) {
                                job.endInput();
                            } else {
                                job.checkpoint();
                            }
                        });

        assertThat(files)
                .extracting(file -> Path.of(file).getParent().getFileName().toString())
                .containsExactlyInAnyOrder("city=city0", "city=city40");
        assertThat(people(table))
                .hasSize(10)
                .contains("5:oslo:1", "27:oslo:1")
                .doesNotContain("40:city40:0");
    }

    @Test
    void aLostRaceRewritesOnlyThePieceWithTheWinnersKey() throws Exception {
        batch(keyedSink()).start(1).write(puts(0, 140_000, 1)).endInput();
        SinkHarness job = streaming(keyedSink()).start(1);
        Checkpoint pending = job.write(puts(0, 140_000, 2)).barrier();
        Set<String> hinted = changeFilesOnDisk();
        assertThat(hinted).hasSize(5);
        SinkHarness winner = batch(keyedSink());
        winner.start(1).write(put(70_000, "oslo", 9)).endInput();
        Set<String> others = changeFilesOnDisk();
        others.removeAll(hinted);

        job.complete(pending);

        Set<String> committed =
                table
                        .log()
                        .readCommit(table.snapshot().getVersion())
                        .orElseThrow()
                        .getActions()
                        .stream()
                        .filter(AddCdcFile.class::isInstance)
                        .map(file -> ((AddCdcFile) file).path())
                        .collect(Collectors.toSet());
        assertThat(committed).filteredOn(hinted::contains).hasSize(4);
        others.addAll(committed);
        assertThat(changeFilesOnDisk()).as("the stale piece is deleted").isEqualTo(others);
        assertThat(lastChanges(table))
                .hasSize(280_000)
                .contains("-U 70000:oslo:9")
                .doesNotContain("-U 70000:oslo:1");
    }

    @Test
    void aRestoreWritesVacuumedChangeFilesAgain() throws Exception {
        SinkHarness job = streaming(keyedSink()).start(1);
        job.write(puts(0, 3, 1)).checkpoint();
        Checkpoint pending = job.write(delete(1)).barrier();
        assertThat(changeFilesOnDisk()).hasSize(1);
        Files.delete(path.resolve(changeFilesOnDisk().iterator().next()));

        job.restore(pending, 2);

        assertThat(lastChanges(table)).containsExactly("-D 1:oslo:1");
    }

    private static RowData[] puts(int from, int to, int value) {
        return IntStream.range(from, to)
                .mapToObj(id -> put(id, "oslo", value))
                .toArray(RowData[]::new);
    }

    private Set<String> changeFilesOnDisk() {
        return Folders.sizes(path.resolve("_change_data")).keySet().stream()
                .map(name -> "_change_data/" + name)
                .collect(Collectors.toSet());
    }

    /** Returns the calls to data and change files that an action makes. */
    private List<Call> parquetCalls(ThrowingRunnable<Exception> action) throws Exception {
        store.takeCalls();
        action.run();
        return store.takeCalls().stream()
                .filter(call -> call.is(Op.OPEN, "city=") || call.is(Op.CREATE, "city="))
                .toList();
    }

    private List<String> opened(ThrowingRunnable<Exception> action) throws Exception {
        return parquetCalls(action).stream()
                .filter(call -> call.op() == Op.OPEN)
                .map(Call::path)
                .toList();
    }
}
