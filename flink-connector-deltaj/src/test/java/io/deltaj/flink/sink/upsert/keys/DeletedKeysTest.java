package io.deltaj.flink.sink.upsert.keys;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.Damage;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

class DeletedKeysTest {
    @Test
    void aDamagedFileGivesTheSameKeysOrAnError(@TempDir Path folder) throws IOException {
        Storage storage = Storage.of(Map.of());
        Location root = Location.of(folder);
        PrimaryKey key = new PrimaryKey(List.of("id"));
        byte[][] keys = {{1, 2, 3}, {}, {0, 0, 0, 0}};
        String uri;
        try (DeletedKeys.Writer writer = new DeletedKeys.Writer(storage, root, key)) {
            for (byte[] bytes : keys) {
                writer.add(bytes, bytes.length);
            }
            uri = writer.finish().get(0);
        }

        new Damage(Files.readAllBytes(folder.resolve(uri)), 1, 300)
                .feed(
                        bytes -> {
                            Files.write(folder.resolve(uri), bytes);
                            List<byte[]> read = new ArrayList<>();
                            DeletedKeys.read(storage, root, uri, key, read::add);
                            assertThat(read).containsExactly(keys);
                        },
                        DeltaException.class,
                        folder.toString(),
                        uri);
    }
}
