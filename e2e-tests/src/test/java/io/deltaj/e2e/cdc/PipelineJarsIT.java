package io.deltaj.e2e.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.deltaj.common.DeltaException;
import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Programs;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.DocExamples;

import org.apache.flink.api.connector.sink2.TwoPhaseCommittingSink;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.cdc.common.factories.Factory;
import org.apache.flink.cdc.runtime.typeutils.EventTypeInfo;
import org.apache.flink.configuration.YamlParserUtils;
import org.apache.flink.util.ChildFirstClassLoader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the manual's sink from its jar, with and without the bundle in Flink's lib/. */
class PipelineJarsIT {
    private static final Path SINK = Programs.connectorJar("cdc");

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
    void theSinksJarNeedsNoBundle() throws Exception {
        try (FlinkProcesses flink = new FlinkProcesses(folder, Deployment.JOB_JAR_2_2, Map.of())) {
            submit(flink);
        }
        assertMirrored();
    }

    /** The cluster then loads only the pipeline's package from the sink's jar. */
    @Test
    void aBundleInFlinksLibMayComeFirst() throws Exception {
        try (FlinkProcesses flink =
                new FlinkProcesses(
                        folder,
                        Deployment.LIB_2_2,
                        Map.of("classloader.resolve-order", "parent-first"))) {
            submit(flink);
        }
        assertMirrored();
    }

    /** As in an application cluster, Flink CDC is in the job's class loader. */
    @Test
    void aBundleInFlinksLibDisturbsNoSearchForFactories() throws Exception {
        try (URLClassLoader lib = loader(ClassLoader.getPlatformClassLoader(), Programs.bundle());
                URLClassLoader other = loader(lib, homeOf(Event.class));
                URLClassLoader ours = loader(lib, homeOf(Event.class), SINK)) {
            assertThat(factoriesIn(other)).isEmpty();
            assertThat(factoriesIn(ours)).containsExactly("DeltaPipelineFactory");
        }
    }

    @Test
    void aBundleOfAnotherVersionIsRefused() throws Exception {
        Path old = folder.resolve("old.jar");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.IMPLEMENTATION_VERSION, "0.0.1");
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(old), manifest);
                InputStream bytes =
                        DeltaException.class.getResourceAsStream("DeltaException.class")) {
            jar.putNextEntry(new JarEntry("io/deltaj/common/DeltaException.class"));
            bytes.transferTo(jar);
        }
        URL[] jars = {old.toUri().toURL(), SINK.toUri().toURL()};

        try (URLClassLoader client =
                new ChildFirstClassLoader(
                        jars, getClass().getClassLoader(), new String[0], error -> {})) {
            DataSinkFactory factory =
                    (DataSinkFactory)
                            client.loadClass(PipelinePlan.factory().getClass().getName())
                                    .getConstructor()
                                    .newInstance();
            assertThatThrownBy(() -> factory.createDataSink(null))
                    .hasMessageContainingAll("has version 0.0.1", "Use one version");
        }
    }

    /** Relocation does not reach these classes. */
    @Test
    void theSinksOwnClassesNeedNoLibraryOfTheBundle() throws Exception {
        try (FileSystem jar = FileSystems.newFileSystem(SINK);
                Stream<Path> classes = Files.list(jar.getPath("io/deltaj/flink/sync/cdc"))) {
            assertThat(classes)
                    .isNotEmpty()
                    .allSatisfy(
                            file ->
                                    assertThat(Files.readString(file, ISO_8859_1))
                                            .doesNotContain(
                                                    "com/fasterxml",
                                                    "org/apache/parquet",
                                                    "org/roaringbitmap",
                                                    "com/google/common"));
        }
    }

    private static URLClassLoader loader(ClassLoader parent, Path... jars) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (Path jar : jars) {
            urls.add(jar.toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(URL[]::new), parent);
    }

    private static List<String> factoriesIn(ClassLoader job) throws ClassNotFoundException {
        return ServiceLoader.load(job.loadClass(Factory.class.getName()), job).stream()
                .map(provider -> provider.get().getClass().getSimpleName())
                .toList();
    }

    @SuppressWarnings("unchecked")
    private void submit(FlinkProcesses flink) throws Exception {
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
                Stream.concat(cdcJars.stream(), Stream.of(SINK)).toList(),
                PipelineClient.class.getName(),
                Map.of(),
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
