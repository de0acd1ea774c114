package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.stats.FileFilter;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Follows a statement's matched rows through the compactions that were committed after it read
 * them. A sink may compact a small table more often than a batch job can run.
 *
 * <p>The log does not say where a compaction put a row, so rows are found again by their values.
 * Equal rows are interchangeable, which is why a table with row ids is not supported.
 */
final class FollowedRows {
    private static final long MAX_ROWS = 100_000;
    private static final long MAX_BYTES = 32 << 20;

    private final DeltaLog log;
    private final FileFilter files;
    private final ReadPlan plan;
    private final RowDataSerializer serializer;

    /** By path, as of {@link #version}. */
    private final Map<String, Match> matches = new LinkedHashMap<>();

    private long version;

    private record Match(AddFile file, DeletionVector rows) {}

    private FollowedRows(DeltaLog log, Snapshot read, ZoneId zone, Expression condition) {
        Metadata seen = TableZone.seenFrom(zone, read.getMetadata());
        this.log = log;
        this.files = FileFilter.of(seen, condition);
        this.plan = ReadPlan.of(log.root(), seen).withFilter(condition);
        this.serializer = new RowDataSerializer(plan.producedType());
        this.version = read.getVersion();
    }

    /**
     * Returns nothing for a table without deletion vectors or with row ids, and for too many rows.
     */
    static Optional<FollowedRows> of(
            DeltaLog log,
            Snapshot read,
            ZoneId zone,
            Expression condition,
            StatementEdits changes) {
        if (!TableFeature.DELETION_VECTORS.isActive(read.getProtocol(), read.getMetadata())
                || TableFeature.ROW_TRACKING.isActive(read.getProtocol(), read.getMetadata())
                || changes.matchedRows > MAX_ROWS) {
            return Optional.empty();
        }
        FollowedRows followed = new FollowedRows(log, read, zone, condition);
        for (FileDeletion deletion : changes.deletions) {
            DeletionVector rows =
                    matchedRows(new FileVersion(log, deletion.before()), deletion.after());
            if (rows.isEmpty()) {
                return Optional.empty();
            }
            followed.matches.put(deletion.path(), new Match(deletion.before(), rows));
        }
        return Optional.of(followed);
    }

    /** Returns no rows for a removed file whose row count is not in the log. */
    private static DeletionVector matchedRows(FileVersion before, @Nullable AddFile after) {
        if (after != null) {
            return before.withEntry(after).deletedSince(before).orElseThrow();
        }
        DeletionVector rows = new DeletionVector();
        LongStream.range(0, FileStats.numRecords(before.entry()).orElse(0)).forEach(rows::add);
        rows.removeAll(before.deleted());
        return rows;
    }

    /**
     * Follows the rows up to a version. Returns false if a commit has deleted or changed a matched
     * row, or moved one where it cannot be found. No commit may have changed the metadata.
     */
    boolean followUpTo(long latest) throws IOException {
        for (; version < latest; version++) {
            Optional<VersionLog> commit = log.readCommit(version + 1);
            if (commit.isEmpty() || !follow(commit.get())) {
                return false;
            }
        }
        return true;
    }

    private boolean follow(VersionLog commit) throws IOException {
        Map<String, AddFile> added = new LinkedHashMap<>();
        Map<String, RemoveFile> removed = new HashMap<>();
        for (Action action :
                commit.actions(EnumSet.of(ActionKind.ADD, ActionKind.REMOVE)).toList()) {
            if (action instanceof AddFile file) {
                added.put(file.key().path(), file);
            } else if (action instanceof RemoveFile file) {
                removed.put(file.key().path(), file);
            }
        }
        List<Match> moved = new ArrayList<>();
        for (Match match : List.copyOf(matches.values())) {
            String path = match.file().key().path();
            AddFile again = added.remove(path);
            RemoveFile gone = removed.get(path);
            if (again != null) {
                if (new FileVersion(log, again).hasDeletedAnyOf(match.rows())) {
                    return false;
                }
                matches.put(path, new Match(again, match.rows()));
            } else if (gone != null && gone.dataChange()) {
                return false;
            } else if (gone != null) {
                moved.add(matches.remove(path));
            }
        }
        // A file that keeps its path has no new rows.
        added.keySet().removeAll(removed.keySet());
        return moved.isEmpty() || find(moved, added.values());
    }

    /** Reads the moved rows from their old files, and looks for equal rows in the outputs. */
    private boolean find(List<Match> moved, Collection<AddFile> outputs) throws IOException {
        Map<RowData, Integer> missing = new HashMap<>();
        long bytes = 0;
        for (Match match : moved) {
            FileSlice slice =
                    FileSlice.of(match.file())
                            .withRows(DeletionVectorReader.inline(match.rows()), null);
            long unread = match.rows().cardinality();
            try (DataFileReader reader = DataFileReader.open(log.storage(), plan, slice, 0)) {
                for (RowBatch batch = reader.next();
                        batch != null && bytes <= MAX_BYTES;
                        batch = reader.next()) {
                    for (int i = 0; i < batch.size(); i++, unread--) {
                        BinaryRowData row = serializer.toBinaryRow(batch.row(i)).copy();
                        bytes += row.getSizeInBytes();
                        missing.merge(row, 1, Integer::sum);
                    }
                }
            }
            if (unread != 0) {
                return false;
            }
        }
        for (AddFile file : outputs) {
            if (!missing.isEmpty() && !file.dataChange() && files.mayMatch(file)) {
                takeFrom(file, missing);
            }
        }
        return missing.isEmpty();
    }

    /** Matches the file's rows that are still missing, and removes them from {@code missing}. */
    private void takeFrom(AddFile file, Map<RowData, Integer> missing) throws IOException {
        DeletionVector rows = new DeletionVector();
        try (DataFileReader reader =
                DataFileReader.open(log.storage(), plan, FileSlice.of(file), 0)) {
            for (RowBatch batch = reader.next();
                    batch != null && !missing.isEmpty();
                    batch = reader.next()) {
                for (int i = 0; i < batch.size(); i++) {
                    RowData row = serializer.toBinaryRow(batch.row(i));
                    if (missing.containsKey(row)) {
                        missing.computeIfPresent(
                                row, (same, count) -> count == 1 ? null : count - 1);
                        rows.add(batch.rowIndex(i));
                    }
                }
            }
        }
        if (!rows.isEmpty()) {
            matches.put(file.key().path(), new Match(file, rows));
        }
    }

    /** Replaces the statement's deletions by ones in the files that hold the rows now. */
    void rebase(List<FileDeletion> deletions) throws IOException {
        deletions.clear();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            for (Match match : matches.values()) {
                FileVersion file = new FileVersion(log, match.file());
                deletions.add(file.delete(match.rows(), file.rowCount(), vectors));
            }
            vectors.finish();
        }
    }
}
