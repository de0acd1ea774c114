package io.deltaj.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Finds and starts the programs outside this JVM. Their logs go to {@code target/logs}. */
public final class Programs {
    /** These JVMs live for seconds and share few cores, so they must start at little cost. */
    private static final List<String> SHORT_LIVED = shortLivedOptions();

    private Programs() {}

    private static List<String> shortLivedOptions() {
        List<String> options =
                new ArrayList<>(
                        List.of(
                                "-XX:TieredStopAtLevel=1",
                                "-XX:ReservedCodeCacheSize=200m",
                                "-XX:+UseSerialGC",
                                "-XX:MetaspaceSize=400m"));
        if (offersHugePages()) {
            options.add("-XX:+UseTransparentHugePages");
        }
        return options;
    }

    /** A JVM that asks in vain warns on its standard output, which some callers parse. */
    private static boolean offersHugePages() {
        try {
            return Files.readString(Path.of("/sys/kernel/mm/transparent_hugepage/enabled"))
                    .contains("[madvise]");
        } catch (IOException notLinux) {
            return false;
        }
    }

    /** Resolves a path in the environment that {@code e2e-tests/run} installs. */
    public static Path tool(String relative) {
        Path tool = Path.of(System.getProperty("deltaj.tools", ""), relative);
        assertThat(tool).as("Start the suite with e2e-tests/run, which installs this").exists();
        return tool;
    }

    public static Path bundle() {
        return connectorJar("bundle");
    }

    public static Path connectorJar(String classifier) {
        String name =
                "flink-connector-deltaj-%s-%s.jar"
                        .formatted(System.getProperty("deltaj.version"), classifier);
        return Path.of("../flink-connector-deltaj/target", name).toAbsolutePath().normalize();
    }

    /** Returns the command line of a JVM, to which the caller adds the arguments. */
    public static List<String> java(List<String> options, String classPath, String mainClass) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(System.getProperty("deltaj.jvm.args").split(" ")));
        command.add("-Daws.disableEc2Metadata=true");
        command.addAll(SHORT_LIVED);
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, mainClass));
        return command;
    }

    public static String freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return String.valueOf(socket.getLocalPort());
        }
    }

    public static Path newLog(String name) throws IOException {
        return Files.createTempFile(
                        Files.createDirectories(Path.of("target/logs")), name + "-", ".log")
                .toAbsolutePath();
    }

    /** Starts a process that does not outlive this JVM. */
    public static Process start(ProcessBuilder builder) throws IOException {
        Process process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        return process;
    }

    /** Runs a process that must succeed, and returns the lines of its standard output. */
    public static List<String> run(String name, ProcessBuilder builder) throws Exception {
        Path out = newLog(name + "-out");
        Path errors = newLog(name + "-err");
        Process process =
                start(builder.redirectOutput(out.toFile()).redirectError(errors.toFile()));
        try {
            assertThat(process.waitFor(10, TimeUnit.MINUTES)).as(name + " ends").isTrue();
        } finally {
            process.destroyForcibly();
        }
        assertThat(process.exitValue())
                .withFailMessage(
                        "%s failed:%n%s%s", name, Files.readString(out), Files.readString(errors))
                .isZero();
        return Files.readAllLines(out);
    }
}
