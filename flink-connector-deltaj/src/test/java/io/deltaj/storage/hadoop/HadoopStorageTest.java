package io.deltaj.storage.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The choice of file system and LogStore. HDFS itself is in the end-to-end suite. */
class HadoopStorageTest {
    @TempDir Path folder;

    /** Local disk under any scheme. */
    public static final class Disk extends RawLocalFileSystem {
        private static volatile Configuration lastSettings;

        @Override
        public void initialize(URI uri, Configuration settings) throws IOException {
            super.initialize(uri, settings);
            lastSettings = settings;
        }

        @Override
        protected void checkPath(org.apache.hadoop.fs.Path path) {}
    }

    @Test
    void s3SettingsReachHadoopWhenALogStoreIsNamed() throws Exception {
        Files.write(folder.resolve("file"), new byte[] {7});
        Storage storage =
                Storage.of(
                        Map.of(
                                "hadoop.fs.s3a.impl", Disk.class.getName(),
                                "delta.logStore.s3a.impl", "io.delta.storage.HDFSLogStore",
                                "s3.endpoint", "http://127.0.0.1:9000",
                                "s3.path-style-access", "true",
                                "s3.access-key", "test-key",
                                "s3.secret-key", "test-secret"));

        assertThat(storage.readAll(Location.parse("s3a://lake" + folder + "/file")))
                .containsExactly(7);

        assertThat(Disk.lastSettings.getPropsWithPrefix("fs.s3a."))
                .containsEntry("endpoint", "http://127.0.0.1:9000")
                .containsEntry("path.style.access", "true")
                .containsEntry("access.key", "test-key")
                .containsEntry("secret.key", "test-secret");
    }

    @Test
    void storeWithoutAKnownLogStoreTakesNoCommit() {
        Storage storage = Storage.of(Map.of("hadoop.fs.disk.impl", Disk.class.getName()));
        Location entry = Location.parse("disk://" + folder + "/_delta_log/0.json");

        assertThatThrownBy(() -> storage.putIfAbsent(entry, new byte[] {'\n'}))
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll(folder.toString(), "delta.logStore.disk.impl");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void missingConnectorAndMissingLogStoreAreNamed() {
        Location file = Location.parse("disk://" + folder + "/file");
        assertThatThrownBy(() -> Storage.of(Map.of()).status(file))
                .hasMessageContainingAll("connector for 'disk'", "lib/");

        Map<String, String> options =
                Map.of(
                        "hadoop.fs.disk.impl",
                        Disk.class.getName(),
                        "delta.logStore.disk.impl",
                        "com.example.Missing");
        assertThatThrownBy(() -> Storage.of(options).status(file))
                .hasMessageContainingAll("com.example.Missing", "lib/");
    }
}
