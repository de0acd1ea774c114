package io.deltaj.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A {@link Worker} on the stock Flink {@code lib/} plus one system's jars. */
final class WorkerProcess implements AutoCloseable {
    /** What one statement took, and the checksum of the rows that reached the checksum table. */
    record Run(double wallSeconds, double cpuSeconds, String checksum) {}

    private final Path log;
    private final Process process;
    private final BufferedWriter requests;
    private final BufferedReader answers;

    WorkerProcess(Engine engine, Path flinkLib, Path build, List<String> jvmOptions)
            throws IOException {
        List<String> classPath =
                new ArrayList<>(List.of(flinkLib + "/*", build + "/benchmark.jar"));
        if (engine != Engine.DELTAJ) {
            classPath.addAll(
                    List.of(build + "/jars/" + engine.jars + "/*", build + "/jars/hadoop/*"));
        }
        // Every system is handed the flights by deltaj, outside the timed statements.
        classPath.add(build + "/jars/deltaj/*");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-Xms2g", "-Xmx2g", "-Duser.timezone=UTC"));
        for (String opened : List.of("lang", "util", "nio")) {
            command.add("--add-opens=java.base/java." + opened + "=ALL-UNNAMED");
        }
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", String.join(":", classPath), "io.deltaj.benchmark.Worker"));
        log = build.resolve(engine + ".log");
        process = new ProcessBuilder(command).redirectError(log.toFile()).start();
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    Run run(String mode, List<String> statements) throws IOException {
        requests.write(mode + "\t" + String.join("\t", statements) + "\n");
        requests.flush();
        String answer = answers.readLine();
        if (answer == null) {
            throw new IOException("The worker failed on " + statements + ". See " + log);
        }
        String[] parts = answer.split(" ");
        return new Run(Long.parseLong(parts[0]) / 1e9, Long.parseLong(parts[1]) / 1e9, parts[2]);
    }

    @Override
    public void close() throws IOException {
        requests.close();
        process.onExit().join();
    }
}
