package io.deltaj.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * The measurements at one and at ten times a size. Each is a program in {@code growth}, which takes
 * a folder, the scale and the number of rounds, and prints rows of a table.
 */
enum Growth {
    COMMIT("CommitTime", "1g", true),
    PLANNING("PlanningTime", "256m", true),
    MEMORY("WriterMemory", "1g", false),
    KEYS("ManyKeys", "1g", false),
    LATENCY("Latency", "1g", false);

    static final String HEADER =
            "| Measurement | Size | At that size | At ten times |\n|---|--:|--:|--:|\n";

    private final String program;
    private final String heap;
    private final boolean againstKernel;

    Growth(String program, String heap, boolean againstKernel) {
        this.program = "io.deltaj.benchmark.growth." + program;
        this.heap = heap;
        this.againstKernel = againstKernel;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Prints the rows as they come, and returns them. */
    String measure(Launcher launcher, Path folder, double scale, int rounds) throws IOException {
        Path log = launcher.log(name());
        List<String> arguments =
                List.of(folder.toString(), String.valueOf(scale), String.valueOf(rounds));
        List<String> jars =
                againstKernel ? List.of("deltaj", "kernel", "hadoop") : List.of("deltaj");
        Process process = launcher.start(log, heap, jars, program, arguments);
        StringBuilder rows = new StringBuilder();
        try (BufferedReader output = process.inputReader(UTF_8)) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                System.out.println(line);
                rows.append(line).append('\n');
            }
        }
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException("The measurement '" + id() + "' failed. See " + log);
        }
        return rows.toString();
    }
}
