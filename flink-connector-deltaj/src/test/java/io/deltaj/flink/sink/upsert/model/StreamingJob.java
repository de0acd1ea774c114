package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.api.common.JobID;
import org.apache.flink.table.data.RowData;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A streaming job, whose checkpoints abort, pile up, complete late and are restored. */
final class StreamingJob extends Job {
    /**
     * The edits between two barriers, which become one commit unless they change nothing.
     *
     * @param committables one, or none if the writers handed over nothing
     */
    private record Batch(long checkpoint, List<Committable> committables, List<Edit> edits) {
        boolean isAmong(List<SetTransaction> identities) {
            return committables.stream()
                    .anyMatch(
                            own ->
                                    identities.stream()
                                            .anyMatch(
                                                    txn ->
                                                            txn.appId().equals(own.appId())
                                                                    && txn.version()
                                                                            == own.version()));
        }
    }

    private final boolean shuffles;
    private final SinkHarness job;
    private final Random random;
    private final Deque<Batch> uncommitted = new ArrayDeque<>();
    private final List<Edit> sinceBarrier = new ArrayList<>();
    private final Map<Integer, List<Edit>> unflushedByWriter = new HashMap<>();

    /** The last checkpoint that is known to be complete, and all after it. */
    private final List<Checkpoint> checkpoints = new ArrayList<>();

    private int parallelism;
    private boolean hasIdentityInTable;

    StreamingJob(boolean first, Scene scene, String path, boolean shuffles, int parallelism)
            throws Exception {
        super(first, scene, path);
        this.shuffles = shuffles;
        this.random = scene.random;
        this.parallelism = parallelism;
        this.job =
                shuffles
                        ? SinkHarness.streaming(sink.primaryKey(scene.shape.key()).build())
                        : SinkHarness.chained(sink.option("sink.distribution", "none").build());
        checkpoints.add(job.start(parallelism).checkpoint());
    }

    @Override
    public void step() throws Exception {
        survive(
                () -> {
                    write();
                    switch (random.nextInt(rule == null ? 16 : 19)) {
                        case 0 -> {}
                        case 1, 2 -> abort();
                        case 3, 4, 5, 6 -> barrier();
                        case 7 -> restart();
                        case 8, 9 -> complete(random.nextInt(checkpoints.size()));
                        case 10, 11 -> {
                            barrier();
                            complete(checkpoints.size() - 2);
                        }
                        case 12, 13 -> abortBetweenEditsOfOneKey();
                        case 16 -> startWithoutState();
                        case 17 -> barrierInsideUpdate();
                        default -> checkpoint();
                    }
                });
    }

    @Override
    public void race() throws Exception {
        survive(
                () -> {
                    if (uncommitted.isEmpty() || checkpoints.size() == 1) {
                        write();
                        barrier();
                    }
                    complete(1);
                });
    }

    @Override
    void finish() throws Exception {
        checkpoint();
        assertThat(uncommitted).isEmpty();
    }

    @Override
    void beforeLogCleanup() throws Exception {
        if (!hasIdentityInTable) {
            survive(this::checkpoint);
        }
    }

    private void write() throws Exception {
        write(drawEdits());
    }

    private void write(List<Edit> edits) throws Exception {
        scene.note("write %s", edits);
        for (Edit edit : edits) {
            sinceBarrier.add(edit);
            RowData row = row(edit);
            int writer = shuffles ? job.writerOf(row) : Math.floorMod(edit.key(), parallelism);
            unflushedByWriter.computeIfAbsent(writer, w -> new ArrayList<>()).add(edit);
            job.writeTo(writer, row);
        }
    }

    private void flushed(IntStream writers) {
        if (!shuffles) {
            scene.model.doubts(this);
        }
        writers.mapToObj(unflushedByWriter::remove)
                .filter(Objects::nonNull)
                .forEach(edits -> scene.model.flushed(this, edits));
    }

    /** The first half of the update then counts as a delete. */
    private void barrierInsideUpdate() throws Exception {
        write(List.of(events.retraction(scene.draws.key())));
        barrier();
    }

    private void abort() throws Exception {
        int[] flushed = random.ints(2, 0, parallelism).distinct().toArray();
        scene.note("abort a checkpoint after writers %s", Arrays.toString(flushed));
        job.abortAfter(flushed);
        flushed(Arrays.stream(flushed));
    }

    /** Makes a commit of two flushes with one key. The first may need its files rewritten. */
    private void abortBetweenEditsOfOneKey() throws Exception {
        barrier();
        int key = scene.draws.key();
        write(List.of(drawEdit(key)));
        scene.note("abort a checkpoint after all writers");
        job.abortAfter(IntStream.range(0, parallelism).toArray());
        flushed(IntStream.range(0, parallelism));
        if (random.nextInt(3) == 0) {
            new Stranger(scene).addConstraint();
        }
        write(List.of(drawEdit(key)));
        checkpoint();
    }

    private void checkpoint() throws Exception {
        barrier();
        complete(checkpoints.size() - 1);
    }

    private void barrier() throws Exception {
        scene.note("barrier");
        // A committer that starts late commits during the barrier, after the writers have flushed.
        flushed(IntStream.range(0, parallelism));
        List<Committable> committables = new ArrayList<>();
        boolean losesHints = random.nextInt(8) == 0;
        Checkpoint checkpoint =
                job.barrier(
                        committable -> {
                            committables.add(committable);
                            if (losesHints) {
                                scene.note("damage the hints");
                                Hints.damage(committable);
                                scene.model.doubts(this);
                            }
                        });
        scene.note("is checkpoint %s", checkpoint.id());
        checkpoints.add(checkpoint);
        if (!sinceBarrier.isEmpty()) {
            uncommitted.add(new Batch(checkpoint.id(), committables, List.copyOf(sinceBarrier)));
        }
        sinceBarrier.clear();
    }

    private void complete(int index) throws Exception {
        checkpoints.subList(0, index).clear();
        Checkpoint completed = checkpoints.get(0);
        scene.note("complete checkpoint %s", completed.id());
        job.complete(completed);
        scene.model.check();
        passOver(batch -> batch.checkpoint() <= completed.id());
    }

    /** Drops the oldest batches, which the committer has dealt with and made no version of. */
    private void passOver(Predicate<Batch> done) {
        while (!uncommitted.isEmpty() && done.test(uncommitted.getFirst())) {
            Batch batch = uncommitted.removeFirst();
            scene.note("checkpoint %s has no version", batch.checkpoint());
            scene.model.unversioned(this, batch.edits());
        }
    }

    /** A new job takes over. What the old one had not committed is lost. */
    private void startWithoutState() throws Exception {
        complete(0);
        dropAfter(checkpoints.get(0));
        scene.note("start without state at %s", parallelism);
        hasIdentityInTable = false;
        Checkpoint start = job.withJobId(new JobID()).start(parallelism).checkpoint();
        checkpoints.set(0, start);
    }

    private void dropAfter(Checkpoint state) {
        checkpoints.clear();
        checkpoints.add(state);
        while (!uncommitted.isEmpty() && uncommitted.getLast().checkpoint() > state.id()) {
            sinceBarrier.addAll(uncommitted.removeLast().edits());
        }
        scene.model.dropped(this, sinceBarrier);
        sinceBarrier.clear();
        unflushedByWriter.clear();
        parallelism = 1 + random.nextInt(5);
    }

    /** Any later checkpoint may have completed without the committer hearing of it. */
    @Override
    void restart() throws Exception {
        int last = checkpoints.size() - 1;
        Checkpoint state = checkpoints.get(random.nextBoolean() ? last : random.nextInt(last + 1));
        dropAfter(state);
        if (random.nextInt(4) == 0) {
            scene.note("lose the pending change files");
            for (Batch batch : uncommitted) {
                Hints.deleteFiles(scene.table, batch.committables());
            }
        }
        if (random.nextInt(rule == null ? 2 : 4) > 0) {
            scene.note("restore checkpoint %s at %s", state.id(), parallelism);
            job.restore(state, parallelism);
            scene.model.check();
            passOver(batch -> true);
        } else {
            scene.note("restore checkpoint %s at %s, writers first", state.id(), parallelism);
            job.restoreWritersFirst(state, parallelism);
            if (rule != null) {
                endInputAtOnce();
            }
        }
    }

    /**
     * Flink starts no checkpoint before the committer runs, and merge rules rely on that. Only the
     * end of the input can make the writers flush before the restored commits are in the table.
     */
    private void endInputAtOnce() throws Exception {
        write();
        scene.note("end the input");
        job.endWriters();
        scene.model.flushesEarly(this);
        barrier();
        restart();
    }

    @Override
    List<Edit> takeCommitted(List<SetTransaction> identities) {
        assertThat(uncommitted)
                .as("what %s has left to commit", this)
                .anyMatch(batch -> batch.isAmong(identities));
        passOver(batch -> !batch.isAmong(identities));
        assertThat(uncommitted.getFirst().checkpoint())
                .as("the checkpoint that %s commits", this)
                .isLessThanOrEqualTo(checkpoints.get(0).id());
        hasIdentityInTable = true;
        return uncommitted.removeFirst().edits();
    }

    @Override
    public void close() throws Exception {
        job.close();
    }
}
