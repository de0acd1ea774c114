package io.deltaj.storage;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

import java.util.Map;

class StorageSettingsTest {
    private static final Map<String, String> FLINK =
            Map.of(
                    "s3.access.key", "cluster",
                    "s3.secret-key", "cluster-secret",
                    "s3.session.token", "cluster-token",
                    "s3.path.style.access", "true",
                    "s3.entropy.key", "_entropy_",
                    "flink.hadoop.dfs.replication", "2",
                    "parallelism.default", "4");

    @Test
    void flinksOwnSpellingsAreUnderstood() {
        assertThat(StorageSettings.withFlink(Map.of(), FLINK))
                .isEqualTo(
                        Map.of(
                                "s3.access-key",
                                "cluster",
                                "s3.secret-key",
                                "cluster-secret",
                                "s3.session-token",
                                "cluster-token",
                                "s3.path-style-access",
                                "true",
                                "hadoop.dfs.replication",
                                "2"));
    }

    @Test
    void tableCredentialsAreNeverMixedWithTheClusters() {
        Map<String, String> table =
                Map.of(
                        "s3.access-key",
                        "own",
                        "s3.secret.key",
                        "own-secret",
                        "s3.path.style.access",
                        "false",
                        "hadoop.dfs.replication",
                        "1");

        assertThat(StorageSettings.withFlink(table, FLINK)).isEqualTo(table);
    }

    @Test
    void noLayerLendsItsTokenToAnothersKeys() {
        Map<String, String> keys = Map.of("s3.access-key", "own", "s3.secret-key", "own-secret");

        assertThat(
                        StorageSettings.withFlink(
                                keys, Map.of("flink.hadoop.fs.s3a.session.token", "theirs")))
                .isEqualTo(keys);
        assertThat(StorageSettings.overlay(keys, Map.of("s3.session-token", "theirs")))
                .isEqualTo(keys);
    }
}
