package io.deltaj.benchmark;

import java.nio.file.Path;
import java.util.List;

/** What the program of a {@link Measurement} is given. */
public record TrialArguments(Path folder, double scale, int rounds, Engine engine) {
    public static TrialArguments parse(String[] args) {
        return new TrialArguments(
                Path.of(args[0]),
                Double.parseDouble(args[1]),
                Integer.parseInt(args[2]),
                Engine.valueOf(args[3]));
    }

    List<String> format() {
        return List.of(
                folder.toString(), String.valueOf(scale), String.valueOf(rounds), engine.name());
    }

    public long scaled(long size) {
        return Math.max(1, Math.round((double) size * scale));
    }

    /** Returns the smaller size, scaled, and ten times that. */
    public long[] sizes(long smaller) {
        return new long[] {scaled(smaller), 10 * scaled(smaller)};
    }
}
