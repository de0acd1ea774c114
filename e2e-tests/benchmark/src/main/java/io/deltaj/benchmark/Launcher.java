package io.deltaj.benchmark;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Starts JVMs on the stock Flink {@code lib/}, the benchmark, and folders of jars from the build.
 */
record Launcher(Path flinkLib, Path build, List<String> jvmOptions) {
    Path log(String name) {
        return build.resolve(name + ".log");
    }

    Process start(Path log, String heap, List<String> jars, String main, List<String> arguments)
            throws IOException {
        List<String> classPath =
                new ArrayList<>(List.of(flinkLib + "/*", build + "/benchmark.jar"));
        jars.forEach(folder -> classPath.add(build + "/jars/" + folder + "/*"));
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-Xms" + heap, "-Xmx" + heap, "-Duser.timezone=UTC"));
        for (String opened : List.of("lang", "util", "nio")) {
            command.add("--add-opens=java.base/java." + opened + "=ALL-UNNAMED");
        }
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", String.join(":", classPath), main));
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectError(log.toFile()).start();
    }
}
