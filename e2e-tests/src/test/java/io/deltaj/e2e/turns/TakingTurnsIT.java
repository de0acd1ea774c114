package io.deltaj.e2e.turns;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * deltaj and Spark take random turns on a table with awkward names, values and properties, and both
 * must always agree with a model. {@code deltaj.turns.seeds} lists the seeds, each for one table,
 * and {@code deltaj.turns} is the number of random turns on each.
 */
class TakingTurnsIT {
    private static final int TURNS = Integer.getInteger("deltaj.turns", 10);

    @TempDir Path warehouse;

    static LongStream seeds() {
        return Arrays.stream(System.getProperty("deltaj.turns.seeds", "1,3,5").split(","))
                .mapToLong(seed -> Long.parseLong(seed.strip()));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void bothEnginesAlwaysAgreeWithTheModel(long seed) {
        List<String> statements = new ArrayList<>();
        try {
            new Game(seed, warehouse, statements).play(TURNS);
        } catch (RuntimeException | AssertionError failure) {
            throw new AssertionError(
                    "Repeat with -Ddeltaj.turns.seeds=%d -Ddeltaj.turns=%d. The statements so far:%n%s%n%s"
                            .formatted(seed, TURNS, String.join(";\n", statements), failure),
                    failure);
        }
    }
}
