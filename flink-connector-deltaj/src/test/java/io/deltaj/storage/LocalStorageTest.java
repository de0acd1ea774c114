package io.deltaj.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.deltaj.testing.ChildJvm;
import io.deltaj.testing.StorageContract;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class LocalStorageTest extends StorageContract {
    @TempDir Path folder;

    @Override
    protected Storage storage() {
        return Storage.of(Map.of());
    }

    @Override
    protected Location root() {
        return Location.of(folder);
    }

    /** The shell's limit on the size of a file fails a write as a full disk does. */
    @Test
    @DisabledOnOs(OS.WINDOWS)
    void writeThatFindsNoRoomNamesItsFileAndLeavesNothing() throws Exception {
        String file = folder.resolve("part.parquet").toString();

        String printed =
                ChildJvm.run(
                        List.of("sh", "-c", "ulimit -f 100 && exec \"$@\"", "sh"),
                        Map.of(),
                        Filler.class,
                        file);

        assertThat(printed).contains("Cannot write " + file, "its disk has room");
        assertThat(folder).isEmptyDirectory();
    }

    static final class Filler {
        public static void main(String[] args) throws Exception {
            Storage.of(Map.of()).put(Location.parse(args[0]), new byte[1 << 20]);
        }
    }

    @Test
    void linksAreListedAndDeletedAsLinks(@TempDir Path outside) throws Exception {
        Path kept = Files.createFile(outside.resolve("kept"));
        Files.createSymbolicLink(folder.resolve("link"), outside);

        assertThat(storage().list(root(), "").toList())
                .extracting(FileStatus::name, FileStatus::kind)
                .containsExactly(tuple("link", FileStatus.Kind.LINK));
        storage().delete(List.of(root().child("link")));

        assertThat(folder).isEmptyDirectory();
        assertThat(kept).exists();
    }
}
