package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Programs;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.FakeUnity;
import io.deltaj.testing.FakeUnityAccess;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** deltaj and Delta Kernel take turns on a managed table of the stand-in for Unity Catalog. */
class UnityKernelIT {
    @TempDir Path folder;

    @Test
    void eachReadsWhatTheOtherCommitted() throws Exception {
        try (FakeUnity unity = new FakeUnity(folder.toUri().toString()).withSchema("default")) {
            Sql sql =
                    Sql.batch(unity.options())
                            .run(
                                    "CREATE TABLE t (s STRING) WITH ('delta.checkpointInterval' = '2')")
                            .run("INSERT INTO t VALUES ('a'), ('b'), ('c')")
                            .run("DELETE FROM t WHERE s = 'b'");
            AwaitBackgroundWork.logUpkeep();

            assertThat(readAndAppend(unity, "k1", "k2")).containsExactly("a", "c");

            assertThat(unity.load("default", "t").get("commits").findValuesAsText("version"))
                    .contains("3", "4");
            assertThat(sql.rows("SELECT * FROM t")).containsExactly("a", "c", "k1", "k2");

            sql.run("UPDATE t SET s = 'd' WHERE s = 'k1'").run("ALTER TABLE t ADD n INT");
            AwaitBackgroundWork.logUpkeep();

            assertThat(readAndAppend(unity)).containsExactly("a", "c", "d", "k2");
        }
    }

    private static List<String> readAndAppend(FakeUnity unity, String... values) throws Exception {
        List<String> command =
                Programs.java(
                        List.of(),
                        "spark/target/classes:"
                                + Files.readString(Path.of("spark/target/classpath.txt")),
                        "io.deltaj.e2e.spark.KernelOnUnity");
        command.addAll(List.of(unity.uri(), FakeUnityAccess.ADMIN_TOKEN, "unity.default.t"));
        command.addAll(List.of(values));
        return Programs.run("kernel", new ProcessBuilder(command)).stream()
                .filter(line -> line.startsWith("value "))
                .map(line -> line.substring("value ".length()))
                .sorted()
                .toList();
    }
}
