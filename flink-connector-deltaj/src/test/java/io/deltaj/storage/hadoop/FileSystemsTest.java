package io.deltaj.storage.hadoop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;
import io.deltaj.testing.Await;

import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

class FileSystemsTest {
    private static final List<String> OPEN = new CopyOnWriteArrayList<>();

    private final FileSystems pool = new FileSystems(Duration.ofMillis(5));
    @TempDir Path folder;

    /** Keeps its token in {@link #OPEN} while it is open. */
    public static final class Counted extends HadoopStorageTest.Disk {
        @Override
        public void initialize(URI uri, Configuration settings) throws IOException {
            super.initialize(uri, settings);
            OPEN.add(settings.get("token"));
        }

        @Override
        public void close() throws IOException {
            super.close();
            OPEN.remove(getConf().get("token"));
        }
    }

    @Test
    void fileSystemIsClosedOnceItsFilesAreAndOpensAgainOnDemand() throws Exception {
        Location file = Location.parse("disk://" + folder + "/file");
        Storage idle = connect(file, "idle");
        idle.put(file, new byte[] {7});
        assertThatThrownBy(() -> idle.read(file.parent().child("missing")))
                .isInstanceOf(NoSuchFileException.class);
        assertThatThrownBy(() -> idle.create(file)).isInstanceOf(IOException.class);

        try (InputStream in = connect(file, "stream").read(file);
                InputFile positioned = connect(file, "file").open(file);
                OutputFile out = connect(file, "writer").create(file.parent().child("new"))) {
            for (int i = 0; i < 20; i++) {
                connect(file, "expired-" + i).status(file);
            }

            Await.untilAsserted(
                    () -> assertThat(OPEN).containsExactlyInAnyOrder("stream", "file", "writer"));
            byte[] content = new byte[1];
            positioned.readFully(0, content, 0, 1);
            assertThat(content).containsExactly(7).isEqualTo(in.readAllBytes());
            out.write(content);
        }

        assertThat(idle.readAll(file)).containsExactly(7);
        Await.until("all are closed", OPEN::isEmpty);
    }

    private Storage connect(Location store, String token) {
        return new HadoopStorage(
                pool,
                store,
                Map.of("hadoop.fs.disk.impl", Counted.class.getName(), "hadoop.token", token));
    }
}
