package io.deltaj.e2e.harness;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A version of Flink, and the way by which the bundle gets there. */
public enum Deployment {
    LIB_2_2,
    LIB_2_3,
    JOB_JAR_2_2,
    JOB_JAR_2_3;

    /** Returns what {@code -Ddeltaj.deployment} names for the tests that leave it open. */
    public static Deployment chosen() {
        return valueOf(System.getProperty("deltaj.deployment", LIB_2_2.name()));
    }

    /** Returns the jars, and folders of jars, that make up {@code lib/}. */
    List<Path> lib() {
        Path flink =
                this == LIB_2_2 || this == JOB_JAR_2_2
                        ? Programs.tool("lib/python3.12/site-packages/pyflink/lib")
                        : Path.of("flink/target/lib");
        return isInLib() ? List.of(flink, Programs.bundle()) : List.of(flink);
    }

    Path jobJar(Path folder) throws IOException {
        Path jobs = Path.of("target/e2e-jobs.jar").toAbsolutePath();
        if (isInLib()) {
            return jobs;
        }
        Path merged = Files.copy(Programs.bundle(), folder.resolve("job.jar"));
        try (FileSystem from = FileSystems.newFileSystem(jobs);
                FileSystem to = FileSystems.newFileSystem(merged);
                Stream<Path> entries = Files.walk(from.getPath("/io/deltaj/e2e"))) {
            for (Path entry : entries.toList()) {
                Files.copy(entry, to.getPath(entry.toString()));
            }
        }
        return merged;
    }

    private boolean isInLib() {
        return this == LIB_2_2 || this == LIB_2_3;
    }
}
