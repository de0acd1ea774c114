package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.offset.FilePosition.Part;
import io.deltaj.flink.source.plan.WholeCommitPlan;
import io.deltaj.flink.source.query.ChangelogKey;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.flink.source.split.WholeCommit;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.expr.Expression;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads the slices of one split after another. */
final class SplitScanner implements Closeable {
    private final SourceQuery query;
    private final WriterResources memory;
    private final Storage storage;
    private final @Nullable RowCondition condition;
    private final @Nullable KeyUpdateDetector keyChanges;
    private @Nullable DeltaLog log;
    private List<PlannedSlice> slices = List.of();
    private Set<Long> mixedVersions = Set.of();
    private int index;
    private @Nullable ChunkReader reader;

    /** A chunk, and the position in its split of the slice that is being read. */
    record Fetched(int slice, OutputChunk chunk) {}

    SplitScanner(SourceQuery query, WriterResources memory) {
        Expression filter = query.rowFilter();
        this.query = query;
        this.memory = memory;
        this.storage = query.table().storage();
        this.condition = filter == null ? null : new RowCondition(query.plan(), filter);
        this.keyChanges = KeyUpdateDetector.of(query, storage);
    }

    /**
     * Returns the next rows of a split, or nothing at its end. Given another list than last time,
     * it starts on that.
     */
    @SuppressWarnings("ReferenceEquality")
    Optional<Fetched> next(List<PlannedSlice> split) throws IOException {
        if (split != slices) {
            close();
            slices = split;
            index = 0;
            mixedVersions = mixedVersions(split);
        }
        while (index < slices.size()) {
            PlannedSlice planned = slices.get(index);
            if (reader == null) {
                reader = open(planned);
            }
            OutputChunk chunk = reader.next();
            if (chunk != null) {
                return Optional.of(new Fetched(index, chunk));
            }
            close();
            if (++index < slices.size() && version(slices.get(index)) != version(planned)) {
                return Optional.of(new Fetched(index, new OutputChunk.EndOfCommit()));
            }
        }
        return Optional.empty();
    }

    /** Finds commits that retract and add file by file, as a changelog's state of format 1 has. */
    private static Set<Long> mixedVersions(List<PlannedSlice> split) {
        Set<Long> mixed = new HashSet<>();
        for (int i = 1; i < split.size(); i++) {
            if (split.get(i - 1).position().part() == Part.RETRACTIONS
                    && split.get(i).position().part() == Part.ADDITIONS
                    && version(split.get(i - 1)) == version(split.get(i))) {
                mixed.add(version(split.get(i)));
            }
        }
        return mixed;
    }

    private static long version(PlannedSlice slice) {
        return slice.place().version();
    }

    private ChunkReader open(PlannedSlice planned) throws IOException {
        WholeCommit commit = planned.commit();
        if (commit == null) {
            RowSelector selector = new RowSelector(condition, UnchangedRows.NONE);
            return new FileChunkReader(
                    query,
                    storage,
                    List.of(planned),
                    selector,
                    keyChanges,
                    mixedVersions.contains(version(planned)));
        }
        if (log == null) {
            log = query.table().open();
        }
        return open(WholeCommitPlan.of(query, log, planned, commit));
    }

    private ChunkReader open(WholeCommitPlan changes) throws IOException {
        ReadPlan wholeRows = changes.wholeRows();
        UnchangedRows unchanged =
                wholeRows == null
                        ? UnchangedRows.NONE
                        : UnchangedRows.find(storage, wholeRows, changes.slices(), memory);
        ChangelogKey key = changes.key();
        if (key == null) {
            RowSelector selector = new RowSelector(condition, unchanged);
            return new FileChunkReader(
                    query, storage, changes.unread(), selector, keyChanges, true);
        }
        KeyedChunkReader keyed =
                new KeyedChunkReader(key, query.rowType(), changes.resume(), memory);
        // If loading fails, closing this scanner deletes what was spilled.
        reader = keyed;
        try (SliceBatchReader batches =
                new SliceBatchReader(storage, key.plan(), changes.slices())) {
            keyed.load(batches, condition, unchanged);
        }
        return keyed;
    }

    @Override
    public void close() throws IOException {
        ChunkReader closing = reader;
        reader = null;
        if (closing != null) {
            closing.close();
        }
    }
}
