package io.deltaj.log.checkpoint;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionFields;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.parquet.read.NotedGroup;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.parquet.write.ParquetWriter;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Optional;

/**
 * Writes a checkpoint's tombstones, in row groups that hold nothing else, so that scans skip them.
 * Every new deletion vector leaves a tombstone, so they can outnumber the live files by thousands
 * to one. A group of the previous checkpoint is therefore kept without being decoded, unless a
 * later action may override one of its entries, an entry is long expired, or it is small enough to
 * merge.
 */
final class TombstoneWriter {
    private static final long MAX_ROWS = 1 << 19;

    /** A group of this many rows or bytes is not merged further. */
    private static final long LARGE_ROWS = MAX_ROWS / 2;

    private static final long LARGE_BYTES = 4 << 20;

    /**
     * The new group absorbs each that is at most this many times its size. So both the number of
     * groups and the rewrites of a tombstone grow with the logarithm of the tombstones.
     */
    private static final int MERGE_RATIO = 2;

    /**
     * An expired tombstone may stay for this fraction of the retention, which readers allow: they
     * go by its time. Otherwise each checkpoint would rewrite the oldest group for a few entries.
     */
    private static final int OVERSTAY_DIVISOR = 8;

    private record Intact(Location file, ParquetFooter footer, NotedGroup group) {}

    private final LogDirectory log;
    private final CheckpointFiles files;
    private final FileActionOutput out;
    private final long expiredUntil;
    private final long overdueUntil;
    private long total;

    // The open group.
    private LongSummaryStatistics times = new LongSummaryStatistics();
    private Origins.Builder origins = new Origins.Builder();

    TombstoneWriter(
            LogDirectory log,
            CheckpointFiles files,
            FileActionOutput out,
            Instant now,
            Duration retention) {
        this.log = log;
        this.files = files;
        this.out = out;
        this.expiredUntil = now.toEpochMilli() - retention.toMillis();
        this.overdueUntil = expiredUntil - retention.toMillis() / OVERSTAY_DIVISOR;
    }

    /** Returns the number of tombstones in the checkpoint. */
    long write() throws IOException {
        Optional<CheckpointReader> previous = files.previous();
        try (CloseableIterator<RemoveFile> tombstones = files.newTombstones()) {
            while (tombstones.hasNext()) {
                append(tombstones.next());
            }
        }
        List<Intact> intact = previous.isPresent() ? sift(previous.get()) : new ArrayList<>();
        intact.sort(Comparator.comparingLong(each -> each.group.rowCount()));
        List<Intact> kept = new ArrayList<>();
        for (Intact each : intact) {
            if (shouldMerge(each.group)) {
                rewrite(each.file, each.footer.only(each.group));
            } else {
                kept.add(each);
            }
        }
        endGroup();
        for (Intact each : kept) {
            out.keep(each.file, each.footer, each.group);
            total += each.group.rowCount();
        }
        return total;
    }

    private boolean shouldMerge(NotedGroup group) {
        return group.rowCount() <= MERGE_RATIO * times.getCount()
                && group.rowCount() < LARGE_ROWS
                && group.size() < LARGE_BYTES;
    }

    /** Rewrites the tombstones that cannot stay as they are, and returns the groups that can. */
    private List<Intact> sift(CheckpointReader previous) throws IOException {
        List<Intact> intact = new ArrayList<>();
        if (previous.hasJsonFileActions()) {
            rewrite(previous.fileActions(FileQuery.TOMBSTONES));
            return intact;
        }
        Origins overriding = files.overriding();
        for (Location file : previous.parquetFiles(FileQuery.TOMBSTONES)) {
            ParquetFooter footer;
            List<NotedGroup> settled = new ArrayList<>();
            try (InputFile in = log.storage().open(file)) {
                footer = ParquetFooter.read(in);
                for (NotedGroup group : footer.notedGroups()) {
                    TombstoneNote note =
                            group.readNote(in).flatMap(TombstoneNote::parse).orElse(null);
                    if (note != null && note.newest() <= expiredUntil) {
                        settled.add(group);
                    } else if (note != null
                            && note.oldest() > overdueUntil
                            && !note.origins().mayShareAKeyWith(overriding)
                            && ParquetWriter.canCopy(group, file, out.columns())) {
                        settled.add(group);
                        intact.add(new Intact(file, footer, group));
                    }
                }
            }
            ParquetFooter rest = footer.without(settled);
            if (rest.rowCount() > 0) {
                rewrite(file, rest);
            }
        }
        return intact;
    }

    private void rewrite(Location file, ParquetFooter groups) throws IOException {
        rewrite(new ParquetFileActions(log, file, groups, FileQuery.TOMBSTONES));
    }

    private void rewrite(CloseableIterator<Action> earlier) throws IOException {
        try (earlier) {
            while (earlier.hasNext()) {
                RemoveFile tombstone = (RemoveFile) earlier.next();
                if (!files.isOverridden(tombstone)) {
                    append(tombstone);
                }
            }
        }
    }

    private void append(RemoveFile tombstone) throws IOException {
        if (!tombstone.removedAfter(expiredUntil)) {
            return;
        }
        times.accept(Objects.requireNonNull(tombstone.deletionTimestamp()));
        origins.add(tombstone.key());
        total++;
        boolean full =
                out.tombstones().append(CheckpointSchema.REMOVE.name(), ActionFields.of(tombstone));
        if (times.getCount() == MAX_ROWS || full) {
            endGroup();
        }
    }

    private void endGroup() throws IOException {
        if (times.getCount() > 0) {
            out.endTombstones(new TombstoneNote(times.getMin(), times.getMax(), origins.build()));
            times = new LongSummaryStatistics();
            origins = new Origins.Builder();
        }
    }
}
