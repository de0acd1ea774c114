package io.deltaj.flink.sink.upsert;

import static io.deltaj.flink.sink.People.CHANGE_FEED;
import static io.deltaj.flink.sink.People.change;
import static io.deltaj.flink.sink.People.changes;
import static io.deltaj.flink.sink.People.people;
import static io.deltaj.flink.sink.People.text;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.People.Change;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.testing.FaultyStorage.Call;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.OtherEngine;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Random changelogs meet storage faults, aborted checkpoints, restores, rescaling and other
 * engines. The model is a plain list of rows, changed at the moment each commit is stored.
 */
class UpsertModelTest extends SinkFixture {
    private static final int KEYS = 25;
    private static final String FAULT = "Injected fault";

    /** The rows between two barriers, which become one commit. */
    private record Batch(Checkpoint checkpoint, List<RowData> rows) {}

    private final Thread testThread = Thread.currentThread();
    private final List<String> model = new ArrayList<>();
    private final TreeMap<Long, List<String>> history = new TreeMap<>();
    private final Deque<Batch> uncommitted = new ArrayDeque<>();
    private final List<String> replayed = new ArrayList<>();
    private final List<RowData> sinceBarrier = new ArrayList<>();
    private Random random;
    private SinkHarness job;
    private Checkpoint completed;
    private Checkpoint latest;
    private int parallelism = 2;
    private int nextValue;
    private long replayedVersion;
    private int commits;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("deltaj.seeds", 4));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTableAndItsChangeFeedAlwaysEqualTheModel(int seed) throws Exception {
        random = new Random(seed);
        People.create(path, CHANGE_FEED);
        history.put(0L, List.of());
        job = streaming(keyedSink()).start(parallelism);
        completed = job.checkpoint();
        latest = completed;
        store.before(this::beforeCall).after(this::afterCall);

        for (int step = 0; step < 120; step++) {
            try {
                step();
            } catch (Exception e) {
                recover(e);
            }
            assertThat(people(table))
                    .as("step %s", step)
                    .containsExactlyInAnyOrderElementsOf(model);
            replayFeed();
        }
        assertThat(commits).isGreaterThan(5);
    }

    private void step() throws Exception {
        for (int count = random.nextInt(12); count > 0; count--) {
            RowKind kind = RowKind.values()[random.nextInt(10) < 5 ? 0 : random.nextInt(4)];
            RowData row = change(kind, random.nextInt(KEYS), city(), nextValue++);
            sinceBarrier.add(row);
            job.write(row);
        }
        switch (random.nextInt(10)) {
            case 0, 1 -> job.abortAfter(random.nextInt(parallelism));
            case 2 -> barrier();
            case 3 -> restore();
            case 4 -> otherEngine();
            default -> {
                barrier();
                completed = latest;
                job.complete(completed);
                assertThat(uncommitted).isEmpty();
            }
        }
    }

    private void barrier() throws Exception {
        latest = job.barrier();
        if (!sinceBarrier.isEmpty()) {
            uncommitted.add(new Batch(latest, List.copyOf(sinceBarrier)));
        }
        sinceBarrier.clear();
    }

    /** The latest checkpoint may have completed without the committer hearing of it. */
    private void restore() throws Exception {
        completed = random.nextBoolean() ? latest : completed;
        latest = completed;
        uncommitted.removeIf(batch -> batch.checkpoint().id() > completed.id());
        sinceBarrier.clear();
        parallelism = 1 + random.nextInt(4);
        job.restore(completed, parallelism);
        assertThat(uncommitted).isEmpty();
    }

    private void recover(Exception failure) throws Exception {
        if (ExceptionUtils.findThrowableWithMessage(failure, FAULT).isEmpty()) {
            throw failure;
        }
        try {
            restore();
        } catch (Exception again) {
            recover(again);
        }
    }

    private void beforeCall(Call call) throws IOException {
        if (call.is(Op.PUT_IF_ABSENT, ".json") && random.nextInt(3) == 0) {
            otherEngine();
        }
        if (Thread.currentThread() == testThread && random.nextInt(400) == 0) {
            throw new IOException(FAULT + " before " + call);
        }
    }

    private void afterCall(Call call) throws IOException {
        if (!call.is(Op.PUT_IF_ABSENT, ".json")) {
            return;
        }
        for (RowData row : uncommitted.removeFirst().rows()) {
            model.removeIf(old -> old.startsWith(row.getInt(0) + ":"));
            if (row.getRowKind() == RowKind.INSERT || row.getRowKind() == RowKind.UPDATE_AFTER) {
                model.add(text(row));
            }
        }
        commits++;
        history.put(table.snapshot().getVersion(), List.copyOf(model));
        if (random.nextInt(10) == 0) {
            throw new IOException(FAULT + " after " + call);
        }
    }

    private void otherEngine() {
        int id = random.nextInt(KEYS);
        switch (random.nextInt(5)) {
            case 0 -> {
                Row row = Row.of(id, city(), nextValue++);
                table.append(row, row);
                String text = id + ":" + row.getField(1) + ":" + row.getField(2);
                model.addAll(List.of(text, text));
            }
            case 1 -> {
                table.delete(row -> (int) row.getField(0) % 5 == id % 5);
                model.removeIf(old -> Integer.parseInt(old.split(":", 2)[0]) % 5 == id % 5);
            }
            case 2 -> {
                long version = history.floorKey(Math.max(0, history.lastKey() - random.nextInt(6)));
                OtherEngine.restoreTo(table, version);
                model.clear();
                model.addAll(history.get(version));
            }
            default ->
                    OtherEngine.optimize(
                            table,
                            table.files().stream().filter(file -> random.nextInt(4) > 0).toList());
        }
        history.put(table.snapshot().getVersion(), List.copyOf(model));
    }

    private void replayFeed() {
        while (replayedVersion < history.lastKey()) {
            List<Change> changes = changes(table, ++replayedVersion);
            for (Change change : changes) {
                if (change.type().isRetraction()) {
                    assertThat(replayed.remove(change.row())).as("%s was there", change).isTrue();
                }
            }
            changes.stream()
                    .filter(c -> !c.type().isRetraction())
                    .forEach(c -> replayed.add(c.row()));
            assertThat(replayed).containsExactlyInAnyOrderElementsOf(history.get(replayedVersion));
            assertThat(keys(changes, ChangeType.UPDATE_POSTIMAGE))
                    .isEqualTo(keys(changes, ChangeType.UPDATE_PREIMAGE));
        }
    }

    private static List<String> keys(List<Change> changes, ChangeType type) {
        return changes.stream()
                .filter(change -> change.type() == type)
                .map(change -> change.row().split(":", 2)[0])
                .sorted()
                .toList();
    }

    private String city() {
        return random.nextBoolean() ? "oslo" : "rome";
    }
}
