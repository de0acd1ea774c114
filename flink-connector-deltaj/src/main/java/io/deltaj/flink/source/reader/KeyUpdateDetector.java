package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.source.query.ChangelogKey;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Finds the updates in a change file that may have changed the primary key. It is needed only when
 * a keyed commit is read in file order, as restored state of format 1 requires.
 *
 * <p>The pre-image of such an update must be emitted as a delete. Flink drops {@code -U} before an
 * operator that upserts by the key, so the old key's row would stay forever. A delete is always
 * correct, and only leaves the key absent until its new row arrives. So a pre-image remains {@code
 * -U} only if the same file is known to have a post-image with that key.
 */
final class KeyUpdateDetector {
    private static final long MAX_BYTES = 32 << 20;
    private static final int KEY_OVERHEAD = 200;

    private final Storage storage;
    private final ReadPlan keyPlan;
    private final ProjectedRowData keyOfRow;
    private final RowDataSerializer serializer;
    private @Nullable String path;
    private Set<BinaryRowData> postImageKeys = Set.of();

    private KeyUpdateDetector(ReadPlan plan, List<Integer> key, Storage storage) {
        this.storage = storage;
        this.keyPlan =
                ReadPlan.of(
                        plan.root(),
                        plan.metadata(),
                        key.stream().map(plan.columns()::get).toList());
        this.keyOfRow = ProjectedRowData.from(key.stream().mapToInt(index -> index).toArray());
        this.serializer = new RowDataSerializer(keyPlan.producedType());
    }

    /**
     * Returns null if the query does not read all key columns, since then nothing can upsert by the
     * key.
     */
    static @Nullable KeyUpdateDetector of(SourceQuery query, Storage storage) {
        ChangelogKey key = query.key();
        if (key == null) {
            return null;
        }
        List<List<String>> read = paths(query.plan());
        List<Integer> positions = paths(key.keyOnlyPlan()).stream().map(read::indexOf).toList();
        return positions.contains(-1)
                ? null
                : new KeyUpdateDetector(query.plan(), positions, storage);
    }

    private static List<List<String>> paths(ReadPlan plan) {
        return plan.columns().stream()
                .map(
                        column ->
                                column instanceof ReadColumn.Data data
                                        ? data.path()
                                        : List.<String>of())
                .map(path -> path.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList())
                .toList();
    }

    /** Returns the positions in a batch of the pre-images that must be emitted as deletes. */
    BitSet findDeletes(FileSlice slice, RowBatch batch) throws IOException {
        BitSet deletes = new BitSet();
        for (int i = 0; i < batch.size(); i++) {
            if (batch.changeType(i) == ChangeType.UPDATE_PREIMAGE) {
                if (!slice.path().equals(path)) {
                    loadPostImageKeys(slice.withRange(0, Long.MAX_VALUE));
                }
                BinaryRowData key = serializer.toBinaryRow(keyOfRow.replaceRow(batch.row(i)));
                deletes.set(i, !postImageKeys.contains(key));
            }
        }
        return deletes;
    }

    private void loadPostImageKeys(FileSlice file) throws IOException {
        path = file.path();
        postImageKeys = new HashSet<>();
        long bytes = 0;
        try (DataFileReader reader = DataFileReader.open(storage, keyPlan, file, 0)) {
            for (RowBatch keys = reader.next(); keys != null; keys = reader.next()) {
                for (int i = 0; i < keys.size(); i++) {
                    if (keys.changeType(i) == ChangeType.UPDATE_POSTIMAGE) {
                        BinaryRowData key = serializer.toBinaryRow(keys.row(i));
                        bytes += (long) KEY_OVERHEAD + key.getSizeInBytes();
                        if (bytes > MAX_BYTES) {
                            return;
                        }
                        postImageKeys.add(key.copy());
                    }
                }
            }
        }
    }
}
