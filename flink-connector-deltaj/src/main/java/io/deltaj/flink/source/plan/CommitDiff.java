package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.offset.FilePosition.Part;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.FileKey;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.history.VersionUnavailableException;
import io.deltaj.log.stats.FileFilter;

import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** The files whose rows one commit changes, and the slices that they mean. It is read once. */
final class CommitDiff implements AutoCloseable {
    private final @Nullable FileFilter filter;
    private final boolean partitioned;
    private final boolean needsStats;
    private final ExternalSorter<Entry> byPath =
            new ExternalSorter<>(
                    Comparator.comparing(entry -> entry.slice().path()),
                    Entry::write,
                    Entry::read,
                    ExternalSorter.RUN_LENGTH);
    // Removes of which the commit says too little, and what the previous snapshot says about them.
    private final Map<FileKey, String> undescribed = new HashMap<>();
    private final Map<String, Entry> described = new HashMap<>();
    private long fingerprint;
    private long bytes;
    private boolean removesMatches;
    private boolean retracts;
    private boolean inserts;
    private boolean adds;
    private boolean removes;
    private boolean changeFiles;
    private boolean onlyDeletes = true;
    private boolean changesVectors;

    /** One action. It is kept even if the filter rules it out, since it may complete a pair. */
    private record Entry(FileSlice slice, long time, boolean mayMatch) {
        static void write(DataOutput out, Entry entry) throws IOException {
            FileSlice.write(out, entry.slice);
            out.writeLong(entry.time);
            out.writeBoolean(entry.mayMatch);
        }

        static Entry read(DataInput in) throws IOException {
            return new Entry(FileSlice.read(in), in.readLong(), in.readBoolean());
        }
    }

    /** What the commit says about one path. */
    private static final class Touch {
        private @Nullable Entry added;
        private @Nullable Entry removed;
        private @Nullable Entry changeFile;
    }

    CommitDiff(SourceQuery query, @Nullable FileFilter filter) {
        this.filter = filter;
        this.partitioned = query.plan().metadata().columns().isPartitioned();
        this.needsStats =
                query.mode() == ChangeMode.APPEND && filter != null && !filter.partitionsDecide();
    }

    static @Nullable FileFilter filterOf(SourceQuery query) {
        Expression condition = query.plan().filter();
        return condition == null ? null : FileFilter.of(query.plan().metadata(), condition);
    }

    void add(FileAction action) {
        fingerprint += action.path().hashCode();
        if (action instanceof AddCdcFile changeFile) {
            changeFiles = true;
            byPath.add(new Entry(FileSlice.of(changeFile), 0, mayMatch(action)));
        } else if (action instanceof AddFile add && add.dataChange()) {
            adds = true;
            byPath.add(new Entry(FileSlice.of(add), add.modificationTime(), mayMatch(action)));
        } else if (action instanceof RemoveFile remove && remove.dataChange()) {
            removes = true;
            addRemove(remove);
        }
    }

    /** A remove need not repeat the file's partition values or statistics. */
    private void addRemove(RemoveFile remove) {
        boolean lacksPartition = partitioned && remove.partitionValues().isEmpty();
        boolean mayMatch =
                lacksPartition
                        || mayMatch(
                                AddFile.of(remove.path(), remove.partitionValues(), 0, 0)
                                        .withStats(remove.stats()));
        byPath.add(new Entry(FileSlice.of(remove), 0, mayMatch));
        if (mayMatch && (lacksPartition || (needsStats && remove.stats() == null))) {
            undescribed.put(remove.key(), remove.path());
        } else {
            removesMatches |= mayMatch;
        }
    }

    /** Lets the rows of removed files be read, or ruled out, by their partition values. */
    void findMissingPartitions(DeltaLog log, long version) {
        if (!changeFiles) {
            describeRemoves(log, version);
        }
    }

    /** Whether the commit removes a file that may hold a row which meets the filter. */
    boolean removesMatches(DeltaLog log, long version) {
        if (filter != null && !removesMatches) {
            describeRemoves(log, version);
        }
        return removesMatches || !undescribed.isEmpty();
    }

    private void describeRemoves(DeltaLog log, long version) {
        if (undescribed.isEmpty()) {
            return;
        }
        Snapshot before;
        try {
            before = log.getSnapshotForVersionAsOf(version - 1);
        } catch (VersionUnavailableException cleanedUp) {
            return;
        }
        try (CloseableIterator<AddFile> files = before.scan()) {
            while (!undescribed.isEmpty() && files.hasNext()) {
                AddFile file = files.next();
                String path = undescribed.remove(file.key());
                if (path != null) {
                    // Positions name a file as the commit spells it.
                    AddFile spelled =
                            AddFile.of(path, file.partitionValues(), file.size(), 0)
                                    .withDeletionVector(file.deletionVector());
                    Entry entry =
                            new Entry(FileSlice.of(spelled.remove(0, true)), 0, mayMatch(file));
                    described.put(path, entry);
                    removesMatches |= entry.mayMatch();
                }
            }
        }
    }

    private boolean mayMatch(FileAction action) {
        try {
            return filter == null || filter.mayMatch(action);
        } catch (IllegalArgumentException | DeltaException otherSchema) {
            // The commit may bring a schema that the filter does not fit, which stops the read.
            return true;
        }
    }

    boolean isEmpty() {
        return !adds && !removes && !changeFiles;
    }

    boolean removesData() {
        return removes;
    }

    boolean hasChangeFiles() {
        return changeFiles;
    }

    long fingerprint() {
        return fingerprint;
    }

    /** After {@link #changes}: whether there may be both retractions and additions. */
    boolean retractsAndAdds() {
        return retracts && inserts;
    }

    /** After {@link #changes}: the size of the slices. */
    long bytes() {
        return bytes;
    }

    /** After {@link #addedRows}: whether each added file only came back with a larger vector. */
    boolean onlyDeletes() {
        return onlyDeletes;
    }

    /** After {@link #addedRows}: whether any file came back with another vector. */
    boolean changesVectors() {
        return changesVectors;
    }

    /** Gives the live rows of the added files. */
    void addedRows(SliceCollector out) {
        forEachPath(
                touch -> {
                    Entry added = touch.added;
                    Entry removed = touch.removed;
                    if (added != null && added.mayMatch()) {
                        changesVectors |= removed != null;
                        onlyDeletes &= removed != null && deleted(added) >= deleted(removed);
                        give(out, Part.ROWS, added);
                    }
                });
    }

    /** Gives the changes: from the change files alone, if the commit has any. */
    void changes(SliceCollector out) {
        forEachPath(
                touch -> {
                    if (changeFiles) {
                        // Its rows come in any order, so a change file is read once for each part.
                        give(out, Part.RETRACTIONS, touch.changeFile);
                        give(out, Part.ADDITIONS, touch.changeFile);
                    } else if (touch.added != null && touch.removed != null) {
                        giveDifference(out, touch.removed, touch.added);
                    } else {
                        give(out, Part.RETRACTIONS, touch.removed);
                        give(out, Part.ADDITIONS, touch.added);
                    }
                });
    }

    private void give(SliceCollector out, Part part, @Nullable Entry entry) {
        if (entry != null && entry.mayMatch()) {
            give(out, part, entry.time(), entry.slice());
        }
    }

    private void give(SliceCollector out, Part part, long time, FileSlice slice) {
        retracts |= part == Part.RETRACTIONS;
        inserts |= part == Part.ADDITIONS;
        bytes += slice.length();
        out.add(part, time, slice);
    }

    /** Statistics may cover only live rows, so each direction goes by the side where they live. */
    private void giveDifference(SliceCollector out, Entry removed, Entry added) {
        DeletionVectorDescriptor before = removed.slice().except();
        DeletionVectorDescriptor after = added.slice().except();
        if (Objects.equals(before, after)) {
            return;
        }
        if (after != null && removed.mayMatch()) {
            FileSlice gone = added.slice().withRows(after, before);
            give(out, Part.RETRACTIONS, added.time(), gone.withChangeType(ChangeType.DELETE));
        }
        if (before != null && added.mayMatch()) {
            give(out, Part.ADDITIONS, added.time(), added.slice().withRows(before, after));
        }
    }

    private static long deleted(Entry entry) {
        DeletionVectorDescriptor vector = entry.slice().except();
        return vector == null ? 0 : vector.cardinality();
    }

    private void forEachPath(Consumer<Touch> action) {
        try (CloseableIterator<Entry> entries = byPath.sorted()) {
            Touch touch = new Touch();
            String path = null;
            while (entries.hasNext()) {
                Entry entry = entries.next();
                if (path != null && !path.equals(entry.slice().path())) {
                    action.accept(touch);
                    touch = new Touch();
                }
                path = entry.slice().path();
                if (entry.slice().isChangeFile()) {
                    touch.changeFile = entry;
                } else if (entry.slice().changeType() == ChangeType.DELETE) {
                    touch.removed = described.getOrDefault(path, entry);
                } else {
                    touch.added = entry;
                }
            }
            action.accept(touch);
        }
    }

    @Override
    public void close() {
        byPath.close();
    }
}
