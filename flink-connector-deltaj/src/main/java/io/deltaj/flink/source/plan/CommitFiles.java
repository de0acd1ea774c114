package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.source.offset.FilePosition.Part;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.stats.FileFilter;

import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.Consumer;

/** The files whose rows one commit changes, and the slices that they mean. It is read once. */
final class CommitFiles implements AutoCloseable {
    private final @Nullable FileFilter filter;
    private final ExternalSorter<Entry> byPath =
            new ExternalSorter<>(
                    Comparator.comparing(entry -> entry.slice().path()),
                    Entry::write,
                    Entry::read,
                    ExternalSorter.RUN_LENGTH);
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

    CommitFiles(@Nullable FileFilter filter) {
        this.filter = filter;
    }

    void add(FileAction action) {
        if (action instanceof AddCdcFile changeFile) {
            changeFiles = true;
            byPath.add(new Entry(FileSlice.of(changeFile), 0, mayMatch(action)));
        } else if (action instanceof AddFile add && add.dataChange()) {
            adds = true;
            byPath.add(new Entry(FileSlice.of(add), add.modificationTime(), mayMatch(action)));
        } else if (action instanceof RemoveFile remove && remove.dataChange()) {
            removes = true;
            byPath.add(new Entry(FileSlice.of(remove), 0, mayMatch(action)));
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

    /** After {@link #addedRows}: whether each added file only came back with a larger vector. */
    boolean onlyDeletes() {
        return onlyDeletes;
    }

    /** After {@link #addedRows}: whether any file came back with another vector. */
    boolean changesVectors() {
        return changesVectors;
    }

    /** Gives the live rows of the added files. */
    void addedRows(SliceSorter out) {
        forEachPath(
                touch -> {
                    Entry added = touch.added;
                    Entry removed = touch.removed;
                    if (added != null) {
                        changesVectors |= removed != null;
                        onlyDeletes &= removed != null && deleted(added) >= deleted(removed);
                        give(out, Part.ROWS, added);
                    }
                });
    }

    /** Gives the changes: from the change files alone, if the commit has any. */
    void changes(SliceSorter out) {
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

    private static void give(SliceSorter out, Part part, @Nullable Entry entry) {
        if (entry != null && entry.mayMatch()) {
            out.add(part, entry.time(), entry.slice());
        }
    }

    /** Statistics may cover only live rows, so each direction goes by the side where they live. */
    private static void giveDifference(SliceSorter out, Entry removed, Entry added) {
        DeletionVectorDescriptor before = removed.slice().except();
        DeletionVectorDescriptor after = added.slice().except();
        if (Objects.equals(before, after)) {
            return;
        }
        if (after != null && removed.mayMatch()) {
            FileSlice gone = added.slice().withRows(after, before);
            out.add(Part.RETRACTIONS, added.time(), gone.withChangeType(ChangeType.DELETE));
        }
        if (before != null && added.mayMatch()) {
            out.add(Part.ADDITIONS, added.time(), added.slice().withRows(before, after));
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
                    touch.removed = entry;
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
