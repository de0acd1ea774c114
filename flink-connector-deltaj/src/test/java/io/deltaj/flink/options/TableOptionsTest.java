package io.deltaj.flink.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.flink.table.DeltaCatalogFactory;
import io.deltaj.storage.Location;

import org.apache.flink.table.factories.CatalogFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;

class TableOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "scan.verison, 3, Did you mean 'scan.version'?",
        "Sink.Schema_Evolution, merge, Did you mean 'sink.schema-evolution'?",
        "scan.version, three, Give a number",
        "scan.version, -1, 0 or more",
        "scan.changes, all, changelog",
        "scan.on-change-commit, all, ignore-deletes",
        "scan.poll-interval, soon, 30 s",
        "scan.poll-interval, 99999999999999 d, 30 s",
        "sink.target-file-size, big, 128 mb",
        "sink.parallelism, 9999999999, up to 2147483647",
        "scan.read-optimized, yes, true or false",
        "scan.poll-interval, 0 s, above zero",
        "sink.order-retention, 30, as in '30 d'",
        "sink.target-file-size, 12 parsecs, parsecs",
        "sink.parallelism, 0, above zero"
    })
    void badOptionsNameTableKeyAndRemedy(String key, String value, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TableOptions.of(Map.of("path", "/data/calls", key, value)))
                .withMessageContainingAll("/data/calls", key, remedy)
                .withMessageNotContainingAny("class ", "input string", "does not start")
                .withNoCause();
    }

    @Test
    void valuesReadInAnyCaseAndSurviveBeingSetByType() {
        TableOptions options =
                TableOptions.of(
                        Map.of("path", "calls/", "scan.on-change-commit", "Ignore-Deletes"));

        assertThat(options.get(DeltaOptions.SCAN_ON_CHANGE_COMMIT))
                .isEqualTo(OnChangeCommit.IGNORE_DELETES);
        TableOptions changed =
                options.with(DeltaOptions.SCAN_ON_CHANGE_COMMIT, OnChangeCommit.SKIP);
        assertThat(changed.asMap()).isEqualTo(Map.of("scan.on-change-commit", "skip"));
        assertThat(changed.table().location())
                .hasToString(Path.of("calls").toAbsolutePath().toString());
    }

    @Test
    void credentialsAreNeitherPropertiesNorPrinted() {
        TableOptions options =
                TableOptions.of(
                        Map.of("path", "/t", "s3.secret-key", "hush", "delta.appendOnly", "true"));

        assertThat(options.tableProperties()).isEqualTo(Map.of("delta.appendOnly", "true"));
        assertThat(options.table().storageSettings()).isEqualTo(Map.of("s3.secret-key", "hush"));
        assertThat(options.toString()).doesNotContain("hush");
    }

    @Test
    void optionsReplaceTheTablesStorageSettingsInAnySpellingAndItsCredentialsAsAWhole() {
        TableRef ofCatalog =
                new TableRef(
                        null,
                        Location.parse("s3://lake/calls"),
                        Map.of(
                                "s3.region", "eu-north-1",
                                "s3.path-style-access", "true",
                                "s3.access-key", "catalog",
                                "s3.secret-key", "catalog-secret",
                                "s3.session-token", "catalog-token",
                                "hadoop.fs.s3a.bucket.lake.access.key", "bucket"));
        Map<String, String> hint =
                Map.of(
                        "s3.access-key", "own",
                        "s3.secret.key", "own-secret",
                        "s3.path.style.access", "false");

        assertThat(TableOptions.of(ofCatalog, hint).table().storageSettings())
                .containsAllEntriesOf(hint)
                .containsEntry("s3.region", "eu-north-1")
                .hasSize(hint.size() + 1);
        assertThat(TableOptions.of(ofCatalog, Map.of("scan.version", "1")).table())
                .isEqualTo(ofCatalog);
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3.secret-key", "hadoop.fs.azure.key", "delta.logStore.s3.impl"})
    void storageOptionInAJarWithoutServiceFilesNamesThoseFiles(String key) throws Exception {
        try (URLClassLoader jar = withoutServiceFiles()) {
            Method of = jar.loadClass(TableOptions.class.getName()).getMethod("of", Map.class);

            of.invoke(null, Map.of("path", "/data/calls", "delta.appendOnly", "true"));
            assertThatThrownBy(() -> of.invoke(null, Map.of("path", "s3://lake/t", key, "hush")))
                    .cause()
                    .hasMessageContainingAll(key, "META-INF/services", "merge service files")
                    .hasMessageNotContaining("hush");
        }
    }

    @Test
    void catalogInAJarWithoutServiceFilesNamesThoseFiles() throws Exception {
        try (URLClassLoader jar = withoutServiceFiles()) {
            Class<?> factory = jar.loadClass(DeltaCatalogFactory.class.getName());
            Class<?> context = jar.loadClass(CatalogFactory.Context.class.getName());
            Map<String, Object> answers =
                    Map.of(
                            "getName",
                            "lake",
                            "getOptions",
                            Map.of("warehouse", "/lake", "s3.region", "eu-north-1"));
            Object given =
                    Proxy.newProxyInstance(
                            jar,
                            new Class<?>[] {context},
                            (proxy, method, args) -> answers.get(method.getName()));

            assertThatThrownBy(
                            () ->
                                    factory.getMethod("createCatalog", context)
                                            .invoke(factory.getConstructor().newInstance(), given))
                    .cause()
                    .hasMessageContainingAll("Catalog lake", "s3.region", "merge service files");
        }
    }

    private static URLClassLoader withoutServiceFiles() throws IOException {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        return new URLClassLoader(
                classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
            @Override
            public Enumeration<URL> findResources(String name) throws IOException {
                return name.startsWith("META-INF/services/io.deltaj")
                        ? Collections.emptyEnumeration()
                        : super.findResources(name);
            }
        };
    }
}
