package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.upsert.model.Shape.SecondJob;
import io.deltaj.testing.FaultyStorage;

import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Two upsert jobs, deltaj's compaction and another engine write one table in random steps, under
 * storage faults and lost races. The rows and the change feed of every version must equal a plain
 * map's.
 *
 * <p>{@code -Ddeltaj.seeds=N} runs more seeds, and {@code -Ddeltaj.seed=N} starts at another one.
 */
class UpsertModelTest {
    private static final int STEPS = 100;

    private final FaultyStorage store = new FaultyStorage();
    private final List<Job> jobs = new ArrayList<>();

    static IntStream seeds() {
        int first = Integer.getInteger("deltaj.seed", 0);
        return IntStream.range(first, first + Integer.getInteger("deltaj.seeds", 5));
    }

    @AfterEach
    void stopJobs() throws Exception {
        store.heal();
        IOUtils.closeAll(jobs);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyVersionAndItsChangeFeedEqualTheModel(int seed, @TempDir Path folder) {
        Scene scene = new Scene(seed, folder);
        try {
            play(scene, store.path(folder));
        } catch (Exception | AssertionError e) {
            throw new AssertionError("Seed %s: %s%n%s".formatted(seed, e, scene), e);
        }
    }

    private void play(Scene scene, String path) throws Exception {
        Stranger stranger = new Stranger(scene);
        stranger.append(scene.draws.firstRows());
        Job first = new StreamingJob("job A", scene, path, true, 2);
        jobs.add(first);
        SecondJob kind = scene.shape.secondJob();
        Job second =
                kind == SecondJob.BATCH
                        ? new BatchJobs("job B", scene, path)
                        : new StreamingJob("job B", scene, path, kind == SecondJob.STREAM, 3);
        jobs.add(second);
        Compactor compactor = new Compactor(scene);
        Mishaps mishaps = new Mishaps(scene, List.of(first, second, compactor, stranger), stranger);
        store.before(mishaps::before).after(mishaps::after);

        List<Actor> byWeight =
                List.of(first, first, first, first, second, second, compactor, stranger);
        for (int step = 1; step <= STEPS; step++) {
            Actor actor = byWeight.get(scene.random.nextInt(byWeight.size()));
            scene.play(actor, actor::step);
            if (step % 10 == 0) {
                scene.play(stranger, stranger::resetChangeFeed);
            }
            scene.model.check();
            store.takeCalls();
        }
        mishaps.calmDown();
        for (Job job : jobs) {
            scene.play(job, job::finish);
            job.close();
        }
        scene.model.check();
        assertThat(scene.model.upsertCount()).isGreaterThan(10);
    }
}
