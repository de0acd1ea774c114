package io.deltaj.flink.sink.upsert;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.stats.FileStats;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * What a commit makes of a file, old or new.
 *
 * @param after null if no row is left
 * @param deletedRows those that were live before
 */
record FileChange(IndexedFile file, AddFile before, @Nullable AddFile after, long deletedRows) {

    /** Merges the file's doomed rows into its vector. */
    static FileChange of(IndexedFile file, DeletionVectorWriter vectors) throws IOException {
        AddFile before = file.add();
        DeletionVector next = file.nextVector();
        long deleted = next == null ? file.deletedCount() : next.cardinality();
        AddFile after;
        if (deleted == file.rowCount()) {
            after = null;
        } else if (next == null) {
            after = before;
        } else {
            after =
                    before.withDeletionVector(vectors.write(next))
                            .withStats(FileStats.withWideBounds(before.stats(), file.rowCount()))
                            .withDataChange(true);
        }
        return new FileChange(file, before, after, deleted - file.deletedCount());
    }

    long liveRows() {
        return file.rowCount() - file.deletedCount() - deletedRows;
    }
}
