package io.deltaj.flink.sink.upsert.model;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * Two upsert jobs, deltaj's compaction and another engine write one table in random steps, under
 * storage faults and lost races. The rows and the change feed of every version must equal a plain
 * map's.
 */
class UpsertModelTest {
    static IntStream seeds() {
        return Play.seeds(5);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyVersionAndItsChangeFeedEqualTheModel(int seed, @TempDir Path folder) {
        Play.run(seed, random -> Shape.of(seed, random, null), 100, folder);
    }
}
