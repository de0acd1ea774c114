package io.deltaj.flink.data.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

class FileVersionTest {
    private static final AddFile FILE =
            AddFile.of("a.parquet", Map.of(), 100, 0).withStats("{\"numRecords\":4}");

    private final Storage storage = Storage.of(Map.of());
    @TempDir Path folder;

    @Test
    void deletedRowsAreMergedIntoTheVectorAndWidenTheBounds() throws IOException {
        AddFile after = delete(without(0), 0, 2).after();

        assertThat(version(after).deleted()).isEqualTo(DeletionVector.of(0, 2));
        assertThat(after.stats()).contains("\"tightBounds\":false", "\"numRecords\":4");
    }

    @Test
    void noVectorIsWrittenIfNoRowIsLeftOrNoneIsLost() throws IOException {
        FileVersion file = without(0, 1);

        assertThat(delete(file, 2, 3).after()).isNull();
        assertThat(delete(file, 1).after()).isEqualTo(file.entry());
        assertThat(delete(file).after()).isEqualTo(file.entry());
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aLaterVersionTellsWhichRowsWereDeletedUnlessMoreHappened() {
        FileVersion read = without(0);

        assertThat(without(0, 3).deletedSince(read)).contains(DeletionVector.of(3));
        assertThat(without(0).deletedSince(read)).contains(DeletionVector.of());
        assertThat(without(3).deletedSince(read)).isEmpty();
        assertThat(version(FILE).restoresRowsOf(read)).isTrue();
        assertThat(version(read.entry().withRowTracking(8L, 1L)).deletedSince(read)).isEmpty();
    }

    private FileDeletion delete(FileVersion file, long... rows) throws IOException {
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(storage, file.root())) {
            FileDeletion deletion = file.delete(DeletionVector.of(rows), file.rowCount(), vectors);
            vectors.finish();
            return deletion;
        }
    }

    private FileVersion without(long... rows) {
        return version(
                FILE.withDeletionVector(DeletionVectorReader.inline(DeletionVector.of(rows))));
    }

    private FileVersion version(AddFile entry) {
        return new FileVersion(DeltaLog.open(Location.of(folder), storage), entry);
    }
}
