package io.deltaj.e2e.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Programs;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.DocExamples;

import org.apache.flink.api.connector.sink2.TwoPhaseCommittingSink;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.runtime.typeutils.EventTypeInfo;
import org.apache.flink.configuration.YamlParserUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the manual's sink from the bundle, on a Flink distribution, in each place for the jars. */
class PipelineJarsIT {
    private static final Map<String, String> PARENT_FIRST =
            Map.of("classloader.resolve-order", "parent-first");

    @TempDir Path folder;
    private final List<Path> cdcJars = new ArrayList<>();

    @BeforeEach
    void collectFlinkCdc() throws Exception {
        for (Class<?> type :
                List.of(Event.class, EventTypeInfo.class, TwoPhaseCommittingSink.class)) {
            cdcJars.add(homeOf(type));
        }
        cdcJars.add(Path.of("target/jars/cdc/guava31.jar").toAbsolutePath());
        Path classes = homeOf(PipelineClient.class);
        Path source = folder.resolve("source.jar");
        try (FileSystem jar = FileSystems.newFileSystem(source, Map.of("create", "true"));
                Stream<Path> files = Files.list(classes.resolve("io/deltaj/e2e/cdc"))) {
            Path target = Files.createDirectories(jar.getPath("io/deltaj/e2e/cdc"));
            for (Path file : files.toList()) {
                Files.copy(file, target.resolve(file.getFileName().toString()));
            }
        }
        cdcJars.add(source);
    }

    @Test
    void theBundleInFlinkCdcsLib() throws Exception {
        try (FlinkProcesses flink =
                new FlinkProcesses(folder, Deployment.JOB_JAR_2_2, PARENT_FIRST)) {
            submit(flink, Map.of(), Programs.bundle());
        }
        assertMirrored();
    }

    @Test
    void theBundleInFlinksLibNeedsChildFirstLoading() throws Exception {
        try (FlinkProcesses flink = new FlinkProcesses(folder, Deployment.LIB_2_2, Map.of())) {
            assertThatThrownBy(() -> submit(flink, PARENT_FIRST))
                    .hasMessageContaining("move deltaj's jar to Flink CDC's lib/");
            submit(flink, Map.of());
        }
        assertMirrored();
    }

    @Test
    void everythingInFlinksLib() throws Exception {
        try (FlinkProcesses flink =
                new FlinkProcesses(
                        folder, Deployment.LIB_2_2, PARENT_FIRST, cdcJars.toArray(Path[]::new))) {
            submit(flink, Map.of());
        }
        assertMirrored();
    }

    @SuppressWarnings("unchecked")
    private void submit(FlinkProcesses flink, Map<String, String> settings, Path... inCdcLib)
            throws Exception {
        String yaml =
                DocExamples.page("sync/flink-cdc.md")
                        .replace("/data", folder)
                        .blocks("yaml")
                        .get(0);
        Map<String, Object> sink =
                new HashMap<>(
                        (Map<String, Object>)
                                YamlParserUtils.convertToObject(yaml, Map.class).get("sink"));
        assertThat(sink.remove("type")).isEqualTo("deltaj");
        List<String> args =
                new ArrayList<>(
                        List.of(
                                cdcJars.stream()
                                        .map(Path::toString)
                                        .collect(Collectors.joining(File.pathSeparator))));
        sink.forEach((key, value) -> args.add(key + "=" + value));
        flink.runClient(
                Stream.concat(cdcJars.stream(), Stream.of(inCdcLib)).toList(),
                PipelineClient.class.getName(),
                settings,
                args);
    }

    private void assertMirrored() {
        Path database = folder.resolve("lake/shop.db");
        assertThat(
                        Spark.sql(
                                "SELECT id, b FROM %s ORDER BY id",
                                Spark.name(database.resolve("raw_orders"))))
                .containsExactly(List.of(1, "x"), List.of(2, "y"));
        assertThat(Spark.sql("SHOW TBLPROPERTIES %s", Spark.name(database.resolve("raw_orders"))))
                .contains(List.of("delta.enableChangeDataFeed", "true"));
        assertThat(database.resolve("raw_orders_tmp")).doesNotExist();
    }

    private static Path homeOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
