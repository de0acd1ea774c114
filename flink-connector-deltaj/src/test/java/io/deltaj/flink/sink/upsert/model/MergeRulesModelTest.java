package io.deltaj.flink.sink.upsert.model;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * Like {@link UpsertModelTest}, under each merge rule and with late, repeated and bad events. Each
 * version must hold what {@link Rule} makes of them, and each bad row must be rejected once.
 */
class MergeRulesModelTest {
    /** Every build runs these, so they take fewer steps. */
    private static final int USUAL_SEEDS = 2 * Rules.KINDS;

    static IntStream seeds() {
        return Play.seeds(USUAL_SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyVersionItsChangeFeedAndTheRejectsEqualTheModel(int seed, @TempDir Path folder) {
        // The shape's choices also go in turn, and must not keep step with those of the rules.
        int turn = seed + 5 * (seed / Rules.KINDS);
        int steps = seed < USUAL_SEEDS ? 30 : 70;
        Play.run(seed, random -> Shape.of(turn, random, Rules.of(seed, random)), steps, folder);
    }
}
