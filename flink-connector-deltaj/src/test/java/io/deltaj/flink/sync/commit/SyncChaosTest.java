package io.deltaj.flink.sync.commit;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.writer.ManyTableWriter;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.SyncDriver;
import io.deltaj.testing.SyncDriver.Checkpoint;

import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Mirrors a random history through aborted checkpoints, lost notifications, evictions, crashes and
 * storage faults. {@code -Ddeltaj.seeds=300} runs more histories.
 */
class SyncChaosTest extends ShopFixture {
    private final AtomicInteger callsUntilFault = new AtomicInteger();
    private final AtomicBoolean faulted = new AtomicBoolean();
    private volatile boolean faultIsCrash;
    private Random random;
    private RandomShop shop;
    private SyncSpec spec;
    private SyncDriver commits;
    private ManyTableWriter writer;
    private long clock;
    private int read;
    private Checkpoint completed;
    private int readAtCompleted;

    static IntStream seeds() {
        int first = Integer.getInteger("deltaj.seed", 0);
        return IntStream.range(first, first + Integer.getInteger("deltaj.seeds", 3));
    }

    @AfterEach
    void stop() throws Exception {
        IOUtils.closeAll(writer, commits);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void tablesEndEqualToTheirSources(int seed) throws Exception {
        random = new Random(seed * 7919L);
        RandomShop.Rule rule = RandomShop.Rule.values()[seed % 3];
        shop = new RandomShop(random, rule, 60);
        spec =
                SyncSpec.parse(
                        Map.of(
                                "warehouse",
                                store.path(warehouse),
                                "sink.on-bad-row",
                                "reject",
                                rule.option,
                                rule.value),
                        null);
        commits = new SyncDriver(spec);
        store.before(this::mayFail).after(this::mayFail);

        for (boolean ended = false; !ended; ) {
            ended = attempt();
        }

        store.heal();
        shop.assertMirroredIn(warehouse, spec);
    }

    private void mayFail(FaultyStorage.Call call) throws IOException {
        String thread = Thread.currentThread().getName();
        if (!thread.contains("upkeep") && callsUntilFault.decrementAndGet() == 0) {
            faulted.set(true);
            if (faultIsCrash) {
                throw new Crash();
            }
            throw new IOException("Injected fault: " + call);
        }
    }

    /** Returns whether the job has reached its end. Only an injected fault may fail it. */
    private boolean attempt() throws Exception {
        callsUntilFault.set(0);
        IOUtils.closeAll(writer);
        faulted.set(false);
        faultIsCrash = random.nextBoolean();
        callsUntilFault.set(1 + random.nextInt(1000));
        try {
            if (completed == null) {
                commits.failOver();
            } else {
                commits.restore(completed);
            }
            read = readAtCompleted;
            writer =
                    new ManyTableWriter(
                            spec, WriterResources.standalone(), true, true, () -> clock);
            return run();
        } catch (IOException | RuntimeException | Crash e) {
            if (!faulted.get()) {
                throw e;
            }
            return false;
        }
    }

    private boolean run() throws IOException {
        while (read < shop.events.size()) {
            for (int left = random.nextInt(8); left > 0 && read < shop.events.size(); left--) {
                writer.write(shop.events.get(read++));
            }
            if (random.nextBoolean()) {
                clock += Duration.ofHours(1).toNanos();
            }
            commits.add(writer.flush(false));
            // The further a checkpoint gets, the more of these steps it takes.
            int progress = random.nextInt(8);
            if (progress >= 1) {
                Checkpoint taken = commits.barrier();
                if (progress >= 2) {
                    completed = taken;
                    readAtCompleted = read;
                }
                if (progress >= 4) {
                    commits.complete();
                }
            }
            if (random.nextInt(12) == 0) {
                return false;
            }
        }
        commits.add(writer.flush(true));
        completed = commits.lastBarrier();
        readAtCompleted = read;
        commits.complete();
        return true;
    }
}
