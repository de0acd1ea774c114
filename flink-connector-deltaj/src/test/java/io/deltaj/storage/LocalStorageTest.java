package io.deltaj.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.deltaj.testing.StorageContract;

import org.junit.jupiter.api.Test;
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
