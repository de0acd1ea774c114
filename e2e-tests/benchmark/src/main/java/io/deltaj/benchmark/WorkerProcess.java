package io.deltaj.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A {@link Worker} on the stock Flink {@code lib/} plus one system's jars. */
final class WorkerProcess implements AutoCloseable {
    private final Path log;
    private final Process process;
    private final BufferedWriter requests;
    private final BufferedReader answers;

    WorkerProcess(String name, Engine engine, Launcher launcher) throws IOException {
        log = launcher.log(name);
        process =
                launcher.start(name, "2g", engine.jarFolders(), Worker.class.getName(), List.of());
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    Run run(String mode, List<String> statements) throws IOException {
        requests.write(mode + "\t" + String.join("\t", statements) + "\n");
        requests.flush();
        String answer = answers.readLine();
        while (answer != null && !answer.startsWith(Worker.ANSWER)) {
            answer = answers.readLine();
        }
        if (answer == null) {
            throw new IOException("The worker failed on " + statements + ". See " + log);
        }
        String[] parts = answer.substring(Worker.ANSWER.length()).split(" ");
        return new Run(Double.parseDouble(parts[0]), Double.parseDouble(parts[1]), parts[2]);
    }

    @Override
    public void close() throws IOException {
        requests.close();
        process.onExit().join();
    }
}
