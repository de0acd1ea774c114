package io.deltaj.flink.sync.alter;

import io.deltaj.catalog.TableName;
import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.directory.NotDeltaException;
import io.deltaj.flink.directory.ResumableDrop;
import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Optional;

/** Removes the name and the files of a table whose drop is committed. */
@Internal
public final class DroppedTable {
    private static final Logger LOG = LoggerFactory.getLogger(DroppedTable.class);

    private DroppedTable() {}

    /**
     * Drops the table if it still has this id and the mark, and no rows. It can be called again
     * after a crash at any point. The caller must know that the sink writes no files there.
     *
     * @return whether the name is free
     */
    public static boolean finish(TableDirectory directory, TableName name, String tableId) {
        ResumableDrop drop = new ResumableDrop(directory);
        try {
            drop.resume(name, tableId);
            Optional<TableRef> table = directory.find(name.database(), name.table());
            if (table.isEmpty()) {
                return true;
            }
            Snapshot last = table.get().open().update();
            if (!isDue(table.get(), last, tableId)) {
                return false;
            }
            drop.start(table.get(), last);
        } catch (NotDeltaException takenByAnotherFormat) {
            return false;
        }
        LOG.info("Dropped table {}, as its source was", name);
        return true;
    }

    private static boolean isDue(TableRef table, Snapshot last, String tableId) {
        if (!last.exists()
                || !last.getMetadata().id().equals(tableId)
                || !SyncProperties.isDropped(table, last.getMetadata())) {
            return false;
        }
        try (CloseableIterator<AddFile> files = last.scanWithoutStats()) {
            if (files.hasNext()) {
                LOG.warn(
                        "Table {} stays although its source was dropped, because another writer has"
                                + " added rows since",
                        table);
                return false;
            }
        }
        return true;
    }
}
