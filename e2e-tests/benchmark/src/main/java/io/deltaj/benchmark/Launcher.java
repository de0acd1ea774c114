package io.deltaj.benchmark;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Starts JVMs on the stock Flink {@code lib/}, the benchmark, and folders of jars from the build.
 *
 * @param connector a class path that stands in for deltaj's bundle where deltaj is measured, or
 *     empty
 * @param jvmOptions in which <code>{name}</code> stands for the name of the JVM
 */
record Launcher(Path flinkLib, Path build, String connector, List<String> jvmOptions) {
    Path log(String name) {
        return build.resolve(name + ".log");
    }

    /** Returns a launcher of JVMs in which {@link io.deltaj.benchmark.cpu.ThreadTimes} works. */
    Launcher withThreadTimes() {
        List<String> options = new ArrayList<>(jvmOptions);
        options.add("-javaagent:" + build.resolve("benchmark.jar"));
        return new Launcher(flinkLib, build, connector, options);
    }

    /** The first folder of jars is that of the measured system. */
    Process start(String name, String heap, List<String> jars, String main, List<String> arguments)
            throws IOException {
        List<String> folders = new ArrayList<>();
        jars.forEach(folder -> folders.add(build + "/jars/" + folder + "/*"));
        if (!connector.isEmpty() && jars.get(0).equals(Engine.DELTAJ.jars)) {
            folders.set(0, connector);
        }
        List<String> classPath =
                new ArrayList<>(List.of(flinkLib + "/*", build + "/benchmark.jar"));
        classPath.addAll(folders);
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-Xms" + heap, "-Xmx" + heap, "-Duser.timezone=UTC"));
        for (String opened : List.of("lang", "util", "nio")) {
            command.add("--add-opens=java.base/java." + opened + "=ALL-UNNAMED");
        }
        jvmOptions.forEach(option -> command.add(option.replace("{name}", name)));
        command.addAll(List.of("-cp", String.join(":", classPath), main));
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectError(log(name).toFile()).start();
    }
}
