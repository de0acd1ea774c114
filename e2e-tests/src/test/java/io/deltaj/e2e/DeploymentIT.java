package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Minio;
import io.deltaj.e2e.harness.Programs;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.Shared;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The ways in which users bring the connector to their jobs. */
class DeploymentIT {
    private static Minio minio;
    private static MiniDFSCluster hdfs;

    @TempDir Path folder;

    @BeforeAll
    static void startStores(@TempDir Path stores) throws Exception {
        minio = new Minio(stores);
        hdfs =
                new MiniDFSCluster.Builder(new Configuration(), stores.resolve("hdfs").toFile())
                        .build();
    }

    @AfterAll
    static void stopStores() throws Exception {
        hdfs.close();
        minio.close();
    }

    /**
     * One cluster has Hadoop 2.8 in its {@code lib/}, and writes to HDFS. The others write to S3.
     */
    @ParameterizedTest
    @EnumSource
    void oneBundleServesEveryDeployment(Deployment deployment) throws Exception {
        boolean oldHadoop = deployment == Deployment.LIB_2_2;
        Path[] extra = oldHadoop ? new Path[] {Path.of("target/jars/old-hadoop")} : new Path[0];
        Map<String, String> settings = new HashMap<>(Minio.options(minio.port()));
        settings.put("flink.hadoop.dfs.replication", "1");
        try (FlinkProcesses flink = new FlinkProcesses(folder, deployment, settings, extra)) {
            String catalog =
                    "CREATE CATALOG lake WITH ('type' = 'deltaj', 'warehouse' = '%s/%s')"
                            .formatted(oldHadoop ? hdfs.getURI() : "s3://lake", deployment);
            assertThat(
                            flink.sql(
                                    catalog,
                                    "USE CATALOG lake",
                                    "SET execution.checkpointing.interval=500ms",
                                    "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, city STRING)"
                                            + " PARTITIONED BY (city) WITH ('parquet.compression' ="
                                            + " 'zstd')",
                                    "INSERT INTO t VALUES (1, 'Oslo'), (2, 'Oslo'), (3, 'Oslo')",
                                    "INSERT INTO t VALUES (2, 'Rome')",
                                    "MODE batch",
                                    catalog,
                                    "USE CATALOG lake",
                                    "DELETE FROM t WHERE id = 3",
                                    "CALL sys.maintain(table_name => 'default.t', dry_run =>"
                                            + " false)",
                                    "CREATE TABLE cities AS SELECT id, city FROM t",
                                    // The catalog knows these by the methods of Flink that call it.
                                    "CREATE TABLE IF NOT EXISTS cities AS SELECT id, city FROM t",
                                    "REPLACE TABLE cities AS SELECT * FROM cities",
                                    "CREATE TABLE twin LIKE cities",
                                    "DROP TABLE twin",
                                    "CREATE TABLE twin (id INT)",
                                    "CREATE TABLE IF NOT EXISTS twin (id INT)",
                                    "SELECT * FROM cities",
                                    "SELECT operation FROM `t$maintenance`"))
                    .containsExactlyInAnyOrder(
                            "+I[1, Oslo]", "+I[2, Rome]", "+I[OPTIMIZE]", "+I[VACUUM]");

            if (deployment == Deployment.LIB_2_3) {
                assertThatThrownBy(
                                () ->
                                        flink.sql(
                                                "CREATE TABLE h (id INT) WITH ('connector' ="
                                                        + " 'deltaj', 'path' = 'hdfs://127.0.0.1:1/t')",
                                                "SELECT * FROM h"))
                        .hasMessageContainingAll(
                                "hdfs://127.0.0.1:1/t", "needs Hadoop", "HADOOP_CLASSPATH");
            }
        }
    }

    @Test
    void projectOutsideTheCheckoutRunsOnTheInstalledThinJar() throws Exception {
        Path project = Shared.copy(Path.of("src/test/user-project"), folder.resolve("project"));
        Path root = Path.of("..").toRealPath();
        String version = System.getProperty("deltaj.version");
        Path module = root.resolve("flink-connector-deltaj");
        install(project, root.resolve("pom.xml"), root.resolve("pom.xml"));
        install(
                project,
                module.resolve("target/flink-connector-deltaj-" + version + ".jar"),
                module.resolve("pom.xml"));

        assertThat(maven(project, "compile", "exec:exec", "-Ddeltaj.version=" + version))
                .anyMatch(line -> line.endsWith("Sum 5050"));
        assertThat(
                        DeltaLog.forTable(project.resolve("numbers").toString())
                                .update()
                                .getSchema()
                                .names())
                .containsExactly("n");
    }

    private static void install(Path project, Path file, Path pom) throws Exception {
        maven(
                project,
                "org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file",
                "-Dfile=" + file,
                "-DpomFile=" + pom,
                "-Ddeltaj.version=" + System.getProperty("deltaj.version"));
    }

    private static List<String> maven(Path project, String... args) throws Exception {
        List<String> command = new ArrayList<>(List.of("mvn", "--quiet", "--batch-mode"));
        command.addAll(List.of(args));
        ProcessBuilder maven = new ProcessBuilder(command).directory(project.toFile());
        maven.environment().merge("MAVEN_OPTS", " -XX:TieredStopAtLevel=1", String::concat);
        return Programs.run("maven", maven);
    }
}
