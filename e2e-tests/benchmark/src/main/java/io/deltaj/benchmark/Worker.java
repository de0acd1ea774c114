package io.deltaj.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;

/**
 * One system's JVM. Each line of input is a runtime mode and SQL statements, between tabs. The
 * answer is the {@link Run} of the last one.
 */
public final class Worker {
    /** Sets an answer apart from what the JVM itself prints, as it does for a profiler. */
    static final String ANSWER = "run: ";

    private Worker() {}

    public static void main(String[] args) {
        PrintStream answers = System.out;
        System.setOut(System.err);
        Cluster.runAndExit(
                cluster -> {
                    BufferedReader requests =
                            new BufferedReader(new InputStreamReader(System.in, UTF_8));
                    for (String line = requests.readLine();
                            line != null;
                            line = requests.readLine()) {
                        List<String> parts = List.of(line.split("\t"));
                        Run run = cluster.run(parts.get(0), parts.subList(1, parts.size()));
                        answers.println(
                                ANSWER
                                        + run.wallSeconds()
                                        + " "
                                        + run.cpuSeconds()
                                        + " "
                                        + run.checksum());
                    }
                });
    }
}
