package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Iterators;
import io.deltaj.common.TableError;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.offset.FilePosition.Part;
import io.deltaj.flink.offset.Offset;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.flink.source.split.WholeCommit;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.Features;
import io.deltaj.log.stats.FileFilter;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Plans consecutive commits, and keeps track of the metadata that their files are written under.
 */
final class CommitPlanner {
    private final SourceQuery query;
    private final DeltaLog log;
    private final OnChangeCommit onChangeCommit;
    private final @Nullable FileFilter filter;
    private Protocol protocol;
    private Metadata metadata;
    private Optional<String> problem;

    /** Starts with the commit that follows a snapshot. */
    CommitPlanner(SourceQuery query, DeltaLog log, Snapshot before) {
        this.query = query;
        this.log = log;
        this.onChangeCommit = query.options().get(DeltaOptions.SCAN_ON_CHANGE_COMMIT);
        this.filter = CommitDiff.filterOf(query);
        this.protocol = before.getProtocol();
        this.metadata = before.getMetadata();
        this.problem = problemAt(before.getVersion());
    }

    /** Returns why files written under the present metadata cannot be read, if that is so. */
    Optional<String> problem() {
        return problem;
    }

    /**
     * Returns a commit's slices from a cursor in it.
     *
     * @throws ReadStoppedException if nothing of the commit may be emitted
     */
    CloseableIterator<PlannedSlice> plan(VersionLog commit, Cursor from, Runnable checkOpen) {
        Optional<String> problemBefore = problem;
        Metadata before = metadata;
        try (CommitDiff files = new CommitDiff(query, filter)) {
            CommitInfo info = read(commit, from, files, checkOpen);
            long timestamp = commit.getTimestamp();
            if (files.isEmpty()
                    || (isEmptyMerge(info) && !files.hasChangeFiles())
                    || timestamp < query.range().startTime()) {
                return Iterators.of(List.of());
            }
            requireCompatible(from);
            if (query.mode() != ChangeMode.APPEND) {
                if (files.removesData() && !files.hasChangeFiles() && problemBefore.isPresent()) {
                    throw cannotRetract(from, problemBefore.get());
                }
                return changes(files, before, from, timestamp);
            }
            CloseableIterator<PlannedSlice> added =
                    SliceCollector.sort(from, timestamp, files::addedRows);
            if (!files.removesData() || onChangeCommit == OnChangeCommit.REEMIT) {
                return added;
            }
            boolean appends = false;
            try {
                // The filter says nothing about files of a schema that it does not fit.
                appends = problemBefore.isEmpty() && !files.removesMatches(log, from.version());
            } finally {
                if (!appends) {
                    added.close();
                }
            }
            if (appends) {
                return added;
            }
            requireSkippable(files, info, from);
            return Iterators.of(List.of());
        }
    }

    /** Returns the files' slices, or the whole commit if a reader must see all of it at once. */
    private CloseableIterator<PlannedSlice> changes(
            CommitDiff files, Metadata before, Cursor from, long timestamp) {
        files.findMissingPartitions(log, from.version());
        CloseableIterator<PlannedSlice> slices =
                SliceCollector.sort(from, timestamp, files::changes);
        FilePosition resume = from.position();
        boolean begunWhole =
                resume != null && (resume.part().isNet() || resume.part() == Part.KEYS);
        boolean compares = !files.hasChangeFiles() && resume == null;
        if (!begunWhole
                && !(files.retractsAndAdds()
                        && (compares || query.mode() == ChangeMode.CHANGELOG))) {
            return slices;
        }
        slices.close();
        WholeCommit commit = WholeCommit.of(before, metadata, files.fingerprint());
        return Iterators.of(List.of(PlannedSlice.of(commit, from, timestamp, files.bytes())));
    }

    private CommitInfo read(VersionLog commit, Cursor from, CommitDiff files, Runnable checkOpen) {
        CommitInfo info = new CommitInfo(Map.of());
        boolean redefined = false;
        try (CloseableIterator<Action> actions = commit.actions()) {
            while (actions.hasNext()) {
                checkOpen.run();
                Action action = actions.next();
                if (action instanceof FileAction file) {
                    files.add(file);
                } else if (action instanceof CommitInfo found) {
                    info = found;
                } else if (action instanceof Metadata found) {
                    metadata = found;
                    redefined = true;
                } else if (action instanceof Protocol found) {
                    protocol = found;
                    redefined = true;
                }
            }
        }
        if (redefined) {
            requireReadable(from);
            problem = problemAt(from.version());
            // An earlier schema matters only if a commit has rows under it.
            if (from.version() > query.schemaVersion()) {
                requireCompatible(from);
            }
        }
        return info;
    }

    private Optional<String> problemAt(long version) {
        boolean later = version > query.schemaVersion();
        return later && !metadata.id().equals(query.tableId())
                ? Optional.of("the table has another id")
                : SchemaCompatibility.problem(query.plan(), metadata, later);
    }

    private void requireReadable(Cursor at) {
        try {
            Features.checkReadable(query.table().toString(), protocol, metadata);
        } catch (DeltaException e) {
            throw TableError.in(
                            query.table(),
                            "version %s cannot be read. %s",
                            at.version(),
                            e.getMessage())
                    .as(ReadStoppedException::new)
                    .remedy("Reading stopped at %s", startOption(at));
        }
    }

    private void requireCompatible(Cursor at) {
        if (problem.isEmpty()) {
            return;
        }
        String remedy =
                at.version() > query.schemaVersion()
                        ? "Adapt the job to the new schema, and restart it with"
                        : "The schema changed later on. Start after that change, or end before it"
                                + " with 'scan.end-version' and start with";
        throw TableError.in(
                        query.table(),
                        "version %s does not fit the schema that this job reads: %s. Nothing of it was emitted",
                        at.version(),
                        problem.get())
                .as(ReadStoppedException::new)
                .remedy("%s %s", remedy, startOption(at));
    }

    private ReadStoppedException cannotRetract(Cursor at, String reason) {
        return TableError.in(
                        query.table(),
                        "version %s removes rows that cannot be retracted, as their schema is not the one that this job reads: %s",
                        at.version(),
                        reason)
                .as(ReadStoppedException::new)
                .remedy(
                        "Clear what the job has built, and read the table anew with %s",
                        startOption(Cursor.snapshot(at.version())));
    }

    private void requireSkippable(CommitDiff files, CommitInfo info, Cursor at) {
        // RESTORE alone can swap a vector for a larger one that does not contain it.
        boolean deletes =
                files.onlyDeletes()
                        && !(files.changesVectors() && "RESTORE".equals(info.operation()));
        if (onChangeCommit == OnChangeCommit.SKIP
                || (onChangeCommit == OnChangeCommit.IGNORE_DELETES && deletes)) {
            return;
        }
        throw TableError.in(
                        query.table(),
                        "version %s%s %s rows, which a read of appended rows cannot express",
                        at.version(),
                        info.operation() == null ? "" : " (" + info.operation() + ")",
                        deletes ? "deletes" : "changes")
                .as(ReadStoppedException::new)
                .remedy(
                        "Set 'scan.changes' = 'changelog' to get the changes, or 'scan.on-change-commit' to %s'skip' or 'reemit', and restart with %s",
                        deletes ? "'ignore-deletes', " : "", startOption(at));
    }

    /** Spark's MERGE can rewrite files without changing a row, and then writes no change files. */
    private static boolean isEmptyMerge(CommitInfo info) {
        return "MERGE".equals(info.operation())
                && Stream.of(
                                "numTargetRowsInserted",
                                "numTargetRowsUpdated",
                                "numTargetRowsDeleted")
                        .allMatch(metric -> "0".equals(info.operationMetrics().get(metric)));
    }

    private String startOption(Cursor at) {
        String tableId = at.version() > query.schemaVersion() ? metadata.id() : query.tableId();
        return ReadStoppedException.startOption(new Offset(tableId, at, query.range().startTime()));
    }
}
