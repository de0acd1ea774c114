package io.deltaj.benchmark.growth;

import java.nio.file.Path;

/** What every program here is given. */
record TrialArguments(Path folder, double scale, int rounds) {
    static TrialArguments parse(String[] args) {
        return new TrialArguments(
                Path.of(args[0]), Double.parseDouble(args[1]), Integer.parseInt(args[2]));
    }

    /** Returns the smaller size, scaled, and ten times that. */
    long[] sizes(long smaller) {
        long size = Math.max(1, Math.round((double) smaller * scale));
        return new long[] {size, 10 * size};
    }
}
