package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A streaming job, whose checkpoints abort, pile up, complete late and are restored. */
final class StreamingJob extends Job {
    /** The edits between two barriers, which become one commit. */
    private record Batch(long checkpoint, List<Edit> edits) {}

    private final boolean shuffles;
    private final SinkHarness job;
    private final Random random;
    private final Deque<Batch> uncommitted = new ArrayDeque<>();
    private final List<Edit> sinceBarrier = new ArrayList<>();

    /** The last checkpoint that is known to be complete, and all after it. */
    private final List<Checkpoint> checkpoints = new ArrayList<>();

    private int parallelism;

    StreamingJob(String name, Scene scene, String path, boolean shuffles, int parallelism)
            throws Exception {
        super(name, scene, path);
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
                    switch (random.nextInt(16)) {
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

    private void write() throws Exception {
        write(scene.draws.edits());
    }

    private void write(List<Edit> edits) throws Exception {
        scene.note("write %s", edits);
        for (Edit edit : edits) {
            sinceBarrier.add(edit);
            if (shuffles) {
                job.write(scene.shape.row(edit));
            } else {
                job.writeTo(edit.entry().key() % parallelism, scene.shape.row(edit));
            }
        }
    }

    private void abort() throws Exception {
        int[] flushed = random.ints(2, 0, parallelism).distinct().toArray();
        scene.note("abort a checkpoint after writers %s", Arrays.toString(flushed));
        job.abortAfter(flushed);
    }

    /** Makes a commit of two flushes with one key. The first may need its files rewritten. */
    private void abortBetweenEditsOfOneKey() throws Exception {
        barrier();
        int key = scene.draws.key();
        write(List.of(scene.draws.edit(key)));
        scene.note("abort a checkpoint after all writers");
        job.abortAfter(IntStream.range(0, parallelism).toArray());
        if (random.nextInt(3) == 0) {
            new Stranger(scene).addConstraint();
        }
        write(List.of(scene.draws.edit(key)));
        checkpoint();
    }

    private void checkpoint() throws Exception {
        barrier();
        complete(checkpoints.size() - 1);
    }

    private void barrier() throws Exception {
        scene.note("barrier");
        Checkpoint checkpoint = job.barrier();
        scene.note("is checkpoint %s", checkpoint.id());
        checkpoints.add(checkpoint);
        if (!sinceBarrier.isEmpty()) {
            uncommitted.add(new Batch(checkpoint.id(), List.copyOf(sinceBarrier)));
        }
        sinceBarrier.clear();
    }

    private void complete(int index) throws Exception {
        checkpoints.subList(0, index).clear();
        Checkpoint completed = checkpoints.get(0);
        scene.note("complete checkpoint %s", completed.id());
        job.complete(completed);
        assertThat(uncommitted).noneMatch(batch -> batch.checkpoint() <= completed.id());
    }

    /** Any later checkpoint may have completed without the committer hearing of it. */
    @Override
    void restart() throws Exception {
        int last = checkpoints.size() - 1;
        Checkpoint state = checkpoints.get(random.nextBoolean() ? last : random.nextInt(last + 1));
        checkpoints.clear();
        checkpoints.add(state);
        uncommitted.removeIf(batch -> batch.checkpoint() > state.id());
        sinceBarrier.clear();
        parallelism = 1 + random.nextInt(5);
        if (random.nextBoolean()) {
            scene.note("restore checkpoint %s at %s", state.id(), parallelism);
            job.restore(state, parallelism);
            assertThat(uncommitted).isEmpty();
        } else {
            scene.note("restore checkpoint %s at %s, writers first", state.id(), parallelism);
            job.restoreWritersFirst(state, parallelism);
        }
    }

    @Override
    List<Edit> takeCommitted() {
        assertThat(uncommitted).as("what %s has left to commit", this).isNotEmpty();
        assertThat(uncommitted.getFirst().checkpoint())
                .as("the checkpoint that %s commits", this)
                .isLessThanOrEqualTo(checkpoints.get(0).id());
        return uncommitted.removeFirst().edits();
    }

    @Override
    public void close() throws Exception {
        job.close();
    }
}
