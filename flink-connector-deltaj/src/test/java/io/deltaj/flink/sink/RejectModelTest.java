package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Every input row ends in the table or in its rejects, and in just one place, through crashes,
 * storage errors, aborted checkpoints, rescaling and a constraint that comes and goes.
 */
class RejectModelTest extends SinkFixture {
    private static final String COLUMNS = "id INT, city STRING, v INT";
    private static final int STEPS = 50;

    private final AtomicInteger callsToFault = new AtomicInteger(-1);
    private Random random;
    private SinkHarness job;
    private int parallelism = 2;
    private boolean constrained;

    // The source: it sends ids in order, and goes back to the last complete checkpoint.
    private int nextId;
    private int checkpointedId;
    private Checkpoint last;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void eachRowIsStoredOrRejectedOnce(int seed) throws Exception {
        random = new Random(seed);
        TestTables.create(path, "id INT, city STRING NOT NULL, v INT", TestTables.DELETION_VECTORS);
        DeltaSinkBuilder sink =
                seed % 2 == 0 ? keyedSink(COLUMNS, "id") : sink(TestTables.rowType(COLUMNS));
        job = streaming(sink.option("sink.on-bad-row", "reject")).start(parallelism);
        last = job.checkpoint();
        Thread test = Thread.currentThread();
        FaultyStorage.Hook fault =
                call -> {
                    boolean writes = call.op() == Op.PUT_IF_ABSENT || call.op() == Op.FINISH;
                    if (writes
                            && Thread.currentThread() == test
                            && callsToFault.getAndDecrement() == 0) {
                        if (random.nextBoolean()) {
                            crash();
                        }
                        throw new IOException("Injected fault: " + call);
                    }
                };
        store.before(fault).after(fault);

        for (int step = 0; step < STEPS; step++) {
            try {
                step();
            } catch (Crash | Exception e) {
                restartAfter(e);
            }
        }
        store.heal();
        job.checkpoint();

        List<Integer> rejected = Rejections.values(path, "id");
        assertThat(Stream.concat(ids().stream(), rejected.stream()).sorted())
                .containsExactlyElementsOf(IntStream.range(0, nextId).boxed().toList());
        assertThat(rejected)
                .as("the rows that are always bad, and some that were bad for a while")
                .containsAll(IntStream.range(0, nextId).filter(id -> id % 5 == 0).boxed().toList())
                .allMatch(id -> id % 5 == 0 || id % 3 == 0)
                .anyMatch(id -> id % 5 != 0);
    }

    private void step() throws Exception {
        for (int rows = random.nextInt(5); rows > 0; rows--, nextId++) {
            job.write(TestTables.row(nextId, nextId % 5 == 0 ? null : "oslo", nextId % 3));
        }
        switch (random.nextInt(8)) {
            case 0 -> job.abortAfter(random.nextInt(parallelism));
            case 1 -> barrier();
            case 2 -> restore();
            case 3, 4 -> toggleConstraint();
            default -> {
                callsToFault.set(random.nextInt(24));
                job.complete(barrier());
            }
        }
    }

    private Checkpoint barrier() throws Exception {
        last = job.barrier();
        checkpointedId = nextId;
        return last;
    }

    private void toggleConstraint() {
        constrained = !constrained;
        Rejections.constrain(path, "v", constrained ? "v > 0" : null);
    }

    private void restore() throws Exception {
        nextId = checkpointedId;
        parallelism = 1 + random.nextInt(3);
        job.restore(last, parallelism);
    }

    private void restartAfter(Throwable failure) {
        if (!(failure instanceof Crash)) {
            assertThat(failure).hasStackTraceContaining("Injected fault");
        }
        if (random.nextBoolean()) {
            toggleConstraint();
        }
        callsToFault.set(random.nextInt(3) == 0 ? random.nextInt(8) : -1);
        try {
            restore();
        } catch (Crash | Exception e) {
            restartAfter(e);
        }
    }
}
