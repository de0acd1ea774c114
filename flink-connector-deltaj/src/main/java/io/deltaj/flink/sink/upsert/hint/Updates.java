package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.RowAddress;

import java.util.EnumMap;
import java.util.Map;

/**
 * Pairs replaced rows with the rows that replace them. If several old rows have one key, the first
 * is updated and the others are deleted.
 */
@Internal
public record Updates(RowSet preImages, RowSet postImages) {
    public static Updates none() {
        return new Updates(new RowSet(), new RowSet());
    }

    /** Takes an old row, and the operation on its key. */
    public void pair(String path, long row, ChangedKeys keys, long operation) {
        if (keys.isPut(operation)
                && postImages.add(keys.fileOf(operation), RowAddress.row(operation))) {
            preImages.add(path, row);
        }
    }

    /** Returns each key's net change, given all rows that leave the table and all that enter it. */
    public Map<ChangeType, RowSet> classify(RowSet replaced, RowSet added) {
        Map<ChangeType, RowSet> rows = new EnumMap<>(ChangeType.class);
        rows.put(ChangeType.DELETE, replaced.without(preImages));
        rows.put(ChangeType.UPDATE_PREIMAGE, preImages.copy());
        rows.put(ChangeType.UPDATE_POSTIMAGE, postImages.copy());
        rows.put(ChangeType.INSERT, added.without(postImages));
        return rows;
    }
}
