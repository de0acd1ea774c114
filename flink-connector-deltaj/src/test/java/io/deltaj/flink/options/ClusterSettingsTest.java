package io.deltaj.flink.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.storage.StorageSettings;
import io.deltaj.testing.ChildJvm;
import io.deltaj.testing.FakeS3;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Storage settings in config.yaml and core-site.xml are followed or refused, never ignored. */
class ClusterSettingsTest {
    private static final Location FILE = Location.parse("s3a://lake/file");

    @AutoClose private final FakeS3 s3 = new FakeS3();
    @TempDir Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"s3.", "s3a.", "fs.s3a.", "presto.s3.", "flink.hadoop.fs.s3a."})
    void endpointAndKeysAreFollowedUnderEveryPrefix(String prefix) throws Exception {
        Map<String, String> flink =
                Map.of(
                        prefix + "endpoint", s3.endpoint(),
                        prefix + "endpoint.region", "eu-north-1",
                        prefix + "path.style.access", "true",
                        prefix + "access.key", "cluster-key",
                        prefix + "secret.key", "cluster-secret");
        Map<String, String> options = StorageSettings.withFlink(Map.of(), flink);
        assertThat(options).containsEntry("s3.endpoint", s3.endpoint());

        Storage.of(options).status(FILE);

        assertThat(s3.takeRequests().get(0).headers().getFirst("Authorization"))
                .contains("cluster-key/", "/eu-north-1/");
    }

    @ParameterizedTest
    @CsvSource({
        "s3., encryption.key",
        "s3a., server-side-encryption.key",
        "fs.s3a., server-side-encryption-algorithm",
        "s3., assumed.role.arn",
        "fs.s3a., aws.credentials.provider",
        "s3a., bucket.lake.assumed.role.arn",
        "presto.s3., credentials-provider",
        "s3., sse.kms.key-id",
        "s3., assume-role.arn",
        "presto.s3., iam-role",
        "presto.s3., sse.kms-key-id"
    })
    void keyOrRoleThatCannotBeFollowedIsRefusedUntilATableLiftsIt(String prefix, String name)
            throws Exception {
        Map<String, String> flink = Map.of(prefix + name, "hush");
        Map<String, String> table = new HashMap<>(s3.options());

        assertThatThrownBy(() -> Storage.of(StorageSettings.withFlink(table, flink)).status(FILE))
                .hasMessageContainingAll(FILE.toString(), "'hadoop.fs.s3a." + name + "' = ''")
                .hasMessageNotContaining("hush");
        assertThat(s3.takeRequests()).isEmpty();

        table.put("hadoop.fs.s3a." + name, "");
        assertThat(Storage.of(StorageSettings.withFlink(table, flink)).status(FILE)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3.", "fs.s3a.", "flink.hadoop.fs.s3a."})
    void bucketsOwnKeysBeatTheClustersButNotTheTables(String prefix) throws Exception {
        Map<String, String> flink =
                Map.of(
                        "s3.endpoint",
                        s3.endpoint(),
                        "s3.region",
                        "eu-north-1",
                        "s3.path-style-access",
                        "true",
                        "s3.access-key",
                        "cluster-key",
                        "s3.secret-key",
                        "hush",
                        "s3.session-token",
                        "cluster-token",
                        prefix + "bucket.lake.access.key",
                        "bucket-key",
                        prefix + "bucket.lake.secret.key",
                        "hush");
        Map<String, String> own = Map.of("s3.access-key", "own-key", "s3.secret-key", "hush");

        for (Map<String, String> table : List.of(Map.<String, String>of(), own)) {
            Storage.of(StorageSettings.withFlink(StorageSettings.withFlink(table, flink), flink))
                    .status(FILE);
        }

        assertThat(s3.takeRequests())
                .noneMatch(request -> request.headers().containsKey("X-amz-security-token"))
                .extracting(request -> request.headers().getFirst("Authorization"))
                .satisfiesExactly(
                        signed -> assertThat(signed).contains("bucket-key/"),
                        signed -> assertThat(signed).contains("own-key/"));
    }

    @Test
    void settingThatChangesNothingIsNoReasonToRefuse() throws Exception {
        Map<String, String> flink =
                Map.of(
                        "s3.sse.type", "NONE",
                        "presto.s3.sse.enabled", "false",
                        "presto.s3.credentials-provider",
                                "com.amazonaws.auth.WebIdentityTokenCredentialsProvider",
                        "s3.bucket.lake.committer.magic.enabled", "true",
                        "s3.bucket.lake.eu.assumed.role.arn", "of-another-bucket",
                        "s3.assumed.role.arn", "of-the-others",
                        "s3.bucket.lake.assumed.role.arn", "");

        assertThat(Storage.of(StorageSettings.withFlink(s3.options(), flink)).status(FILE))
                .isEmpty();
    }

    @Test
    void sinkRefusesSettingsThatOnlyItsJobHas() {
        Map<String, String> job =
                Map.of(
                        "s3.endpoint",
                        s3.endpoint(),
                        "s3.encryption.key",
                        "hush",
                        "s3.bucket.other.endpoint",
                        "x");
        Map<String, String> table = new HashMap<>(Map.of("path", FILE.toString()));

        assertThatThrownBy(() -> ClusterSettings.requireKnownToSink(TableOptions.of(table), job))
                .hasMessageContaining("[hadoop.fs.s3a.encryption.key, s3.endpoint]")
                .hasMessageNotContaining("hush");

        ClusterSettings.requireKnownToSink(TableOptions.of(Map.of("path", folder.toString())), job);
        table.putAll(Map.of("s3.endpoint", "", "hadoop.fs.s3a.encryption.key", ""));
        ClusterSettings.requireKnownToSink(TableOptions.of(table), job);
    }

    @Test
    void logStoreGetsItsDynamoDbTableFromFlinksConfiguration() {
        String key = "io.delta.storage.S3DynamoDBLogStore.ddb.tableName";

        assertThat(StorageSettings.withFlink(Map.of(), Map.of(key, "locks")))
                .isEqualTo(Map.of("hadoop." + key, "locks"));
    }

    @Test
    void coreSiteIsFollowedOrRefused() throws Exception {
        Files.writeString(
                folder.resolve("keys.xml"),
                """
                <configuration>
                  <property name="fs.s3a.access.key" value="site-key"/>
                  <property><name>fs.s3a.secret.key</name><value>hush</value></property>
                  <property><name>fs.s3a.session.token</name><value>${env.TOKEN}</value></property>
                </configuration>""");
        Files.writeString(
                folder.resolve("core-site.xml"),
                """
                <configuration xmlns:xi="http://www.w3.org/2001/XInclude">
                  <xi:include href="keys.xml"/>
                  <property><name>fs.s3a.endpoint.region</name><value> eu-north-1 </value></property>
                  <property><name>fs.s3a.encryption.key</name><value>hush</value></property>
                  <property><name>delta.logStore.s3.impl</name><value>com.example.DynamoDb</value></property>
                </configuration>""");
        String anywhere = "s3.endpoint=" + s3.endpoint() + ",s3.path-style-access=true,path=";
        String ownKeys = "s3.access-key=own-key,s3.secret-key=hush," + anywhere;
        String noLogStore = ",delta.logStore.s3.impl=";

        String printed =
                ChildJvm.run(
                        List.of(),
                        Map.of("HADOOP_CONF_DIR", folder.toString()),
                        Probe.class,
                        anywhere + FILE,
                        ownKeys + FILE,
                        ownKeys
                                + "s3://lake/file,hadoop.fs.s3.impl=org.apache.hadoop.fs.RawLocalFileSystem",
                        ownKeys + FILE + noLogStore,
                        ownKeys + FILE + noLogStore + ",hadoop.fs.s3a.encryption.key=");

        assertThat(printed.lines().filter(line -> line.startsWith("> ")))
                .satisfiesExactly(
                        line -> assertThat(line).contains("'s3.session-token' as a variable"),
                        line -> assertThat(line).contains("a LogStore is named for s3:// only"),
                        line -> assertThat(line).contains("LogStore com.example.DynamoDb"),
                        line -> assertThat(line).contains("does not follow", "encryption.key"),
                        line -> assertThat(line).isEqualTo("> Optional.empty"));
        assertThat(printed).doesNotContain("hush");
        assertThat(s3.takeRequests())
                .singleElement()
                .satisfies(
                        request -> {
                            assertThat(request.headers().getFirst("Authorization"))
                                    .contains("own-key/", "/eu-north-1/");
                            assertThat(request.headers()).doesNotContainKey("X-amz-security-token");
                        });
    }

    @Test
    void ordinaryCoreSiteKeepsTheConditionalPutAndItsVariablesAreExpanded() throws Exception {
        Files.writeString(
                folder.resolve("core-site.xml"),
                """
                <configuration>
                  <property name="on.premises" value="true"/>
                  <property name="fs.s3a.path.style.access" value="${on.premises}"/>
                  <property name="fs.s3a.endpoint.region" value="${env.LAKE_REGION:-eu-north-1}"/>
                  <property name="fs.s3a.bucket.lake.access.key" value="${env.LAKE_KEY}"/>
                  <property name="fs.s3a.bucket.lake.secret.key" value="hush"/>
                  <property name="delta.logStore.s3.impl" value="io.delta.storage.S3SingleDriverLogStore"/>
                </configuration>""");
        String table = "s3.endpoint=" + s3.endpoint() + ",path=" + FILE;
        String ownKeys = table + ",s3.access-key=own-key,s3.secret-key=hush";
        String chosen =
                ",hadoop.fs.s3a.bucket.lake.access-key=chosen-key,hadoop.fs.s3a.bucket.lake.secret-key=hush";

        String printed =
                ChildJvm.run(
                        List.of(),
                        Map.of("HADOOP_CONF_DIR", folder.toString(), "LAKE_KEY", "site-key"),
                        Probe.class,
                        table,
                        ownKeys,
                        ownKeys + chosen);

        assertThat(printed)
                .contains("Choose one with the option 'hadoop.fs.s3a.bucket.lake.access-key'")
                .doesNotContain("hush");
        assertThat(s3.takeRequests())
                .extracting(request -> request.headers().getFirst("Authorization"))
                .satisfiesExactly(
                        signed -> assertThat(signed).contains("site-key/", "/eu-north-1/"),
                        signed -> assertThat(signed).contains("chosen-key/"));
    }

    @Test
    void sinkRefusesAJobThatOverridesTheConfigFile() throws Exception {
        Files.writeString(
                folder.resolve("config.yaml"),
                "s3.endpoint: http://127.0.0.1:1\ndelta.logStore.s3a.impl: a.Store\n");

        String printed =
                ChildJvm.run(
                        List.of(),
                        Map.of("FLINK_CONF_DIR", folder.toString()),
                        SinkProbe.class,
                        "s3.endpoint=http://127.0.0.1:1",
                        "s3.endpoint=http://127.0.0.1:2",
                        "delta.logStore.s3a.impl=other.Store");

        assertThat(printed.lines().filter(line -> line.startsWith("> ")))
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo("> accepted"),
                        line -> assertThat(line).contains("the S3 settings [s3.endpoint]"),
                        line -> assertThat(line).contains("the LogStore other.Store"));
    }

    /** Checks a sink against jobs of one setting each. It connects to nothing. */
    static final class SinkProbe {
        public static void main(String[] jobs) {
            for (String job : jobs) {
                try {
                    ClusterSettings.requireKnownToSink(
                            TableOptions.of(Map.of("path", FILE.toString())),
                            Map.of(job.split("=", 2)[0], job.split("=", 2)[1]));
                    System.out.println("> accepted");
                } catch (IllegalArgumentException e) {
                    System.out.println("> " + e.getMessage());
                }
            }
        }
    }

    @Test
    void configFileThatDoesNotLoadIsAnError() throws Exception {
        Files.writeString(folder.resolve("config.yaml"), "s3.encryption.key: [unclosed\n");
        String table = "path=" + folder;

        String printed =
                ChildJvm.run(
                        List.of(),
                        Map.of("FLINK_CONF_DIR", folder.toString()),
                        Probe.class,
                        table,
                        table);

        assertThat(printed.lines().filter(line -> line.startsWith("> ")))
                .hasSize(2)
                .allSatisfy(line -> assertThat(line).contains("config.yaml in " + folder));
    }

    /** Looks at the path of each list of options, and prints the result or the error. */
    static final class Probe {
        public static void main(String[] tables) throws IOException {
            for (String table : tables) {
                Map<String, String> given = new HashMap<>();
                for (String option : table.split(",")) {
                    given.put(option.split("=", 2)[0], option.split("=", 2)[1]);
                }
                TableOptions options = TableOptions.of(given);
                try {
                    System.out.println(
                            "> " + options.table().storage().status(options.table().location()));
                } catch (RuntimeException e) {
                    System.out.println("> " + e.getMessage());
                }
            }
        }
    }
}
