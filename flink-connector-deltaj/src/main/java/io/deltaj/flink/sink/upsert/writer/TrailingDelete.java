package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.sink.upsert.merge.DeletedRows;
import io.deltaj.log.DeltaLog;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/**
 * Stores the row of a delete that ends a flush. It may be the first half of a changed key, whose
 * second half another writer gets after a restore. The table's history would not do, because it
 * lacks a value that was put in the same flush.
 *
 * <p>The file is named by the delete's place in the log, so it is true in every run, whether or not
 * the flush is committed. Vacuum and erasure remove it.
 */
record TrailingDelete(DeltaLog log, Place place) {
    private Location file() {
        return log.root()
                .child(TableFolder.DELETED_ROW + place.millis() + "-" + place.offset() + ".bin");
    }

    /** Does nothing if the row is unknown. */
    void store(DeletedRows rows) throws IOException {
        byte[] delete = rows.export(place);
        try {
            if (delete != null) {
                log.storage().putIfAbsent(file(), delete);
            }
        } catch (FileAlreadyExistsException byAnEarlierRun) {
            // That run saw the row as it was at the first delivery.
        }
    }

    /** Does nothing if there is no such file. */
    void loadInto(DeletedRows rows) throws IOException {
        try {
            rows.adopt(place, log.storage().readAll(file()));
        } catch (NoSuchFileException notAtTheEndOfAFlush) {
            // The delete may be yet to come.
        }
    }
}
