package io.deltaj.flink.sink.mode;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.json.Json;

import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/**
 * Adds the removal of the old files to another mode's changes.
 *
 * <p>The job may have read the table, so rows that others wrote to the same partitions since it was
 * built are a conflict: removing them would lose them unseen. A compaction is none, because the
 * files to remove are taken from the snapshot of the attempt.
 */
final class OverwriteCommitter implements ModeCommitter {
    private static final Set<ActionKind> CONFLICTING =
            EnumSet.of(ActionKind.ADD, ActionKind.REMOVE, ActionKind.METADATA);
    private static final int MAX_NAMED_PARTITIONS = 5;

    private final DeltaLog log;
    private final ZoneId zone;
    private final ModeCommitter rows;
    private final OverwriteMode.Kind kind;
    private final Map<String, String> staticPartition;
    private final boolean removesAll;
    private long checkedVersion = -1;

    OverwriteCommitter(
            CommitterContext context,
            ModeCommitter rows,
            OverwriteMode.Kind kind,
            Map<String, String> staticPartition,
            boolean removesAll) {
        this.log = context.log();
        this.zone = context.zone();
        this.rows = rows;
        this.kind = kind;
        this.staticPartition = staticPartition;
        this.removesAll = removesAll;
    }

    @Override
    public CommitContent prepare(CommitAttempt attempt) throws IOException {
        List<String> partitionColumns = attempt.metadata().partitionColumns();
        for (String column : staticPartition.keySet()) {
            if (partitionColumns.stream().noneMatch(column::equalsIgnoreCase)) {
                throw new DeltaException(
                        "Table %s has a conflicting write: it is no longer partitioned by `%s`. Nothing was changed. Overwrite by its present partition columns, %s."
                                .formatted(log.getPath(), column, partitionColumns));
            }
        }
        PartitionSet overwritten =
                kind == OverwriteMode.Kind.DYNAMIC && !partitionColumns.isEmpty()
                        ? PartitionSet.of(attempt.metadata(), zone, attempt.files())
                        : PartitionSet.matching(attempt.metadata(), zone, staticPartition);
        checkConcurrentCommits(attempt, overwritten);

        List<RemoveFile> removed = oldFiles(attempt.snapshot(), overwritten);
        if (kind == OverwriteMode.Kind.UNSPECIFIED) {
            refuseUnnamedPartitions(attempt, removed);
        }
        Set<String> removedPaths =
                removed.stream().map(RemoveFile::path).collect(Collectors.toSet());
        List<Action> actions = new ArrayList<>(removed);
        for (Action action :
                rows.prepare(removesAll ? attempt.startingEmpty() : attempt).actions()) {
            // Change files would hide the removed rows from the feed, which without them is read
            // from the adds and removes.
            boolean superseded =
                    action instanceof AddCdcFile
                            || (action instanceof FileAction file
                                    && removedPaths.contains(file.path()));
            if (!superseded) {
                actions.add(action);
            }
        }
        Map<String, String> metrics = WrittenTotals.of(attempt.files()).asMetrics();
        metrics.put("numRemovedFiles", Integer.toString(removed.size()));
        return new CommitContent(actions, operation(attempt), parameters(attempt), metrics, false);
    }

    private void refuseUnnamedPartitions(CommitAttempt attempt, List<RemoveFile> removed) {
        Metadata metadata = attempt.metadata();
        if (metadata.partitionColumns().stream()
                .allMatch(
                        column ->
                                staticPartition.keySet().stream()
                                        .anyMatch(column::equalsIgnoreCase))) {
            return;
        }
        PartitionSet written = PartitionSet.of(metadata, zone, attempt.files());
        List<String> emptied =
                removed.stream()
                        .filter(file -> !written.contains(file))
                        .map(written::describe)
                        .distinct()
                        .sorted()
                        .toList();
        if (!emptied.isEmpty()) {
            int named = Math.min(emptied.size(), MAX_NAMED_PARTITIONS);
            throw new DeltaException(
                    "Table %s has partitions that get no rows from this overwrite: %s%s. Nothing was changed. Set 'sink.partition-overwrite' = 'dynamic' to keep them, or 'static' to delete them."
                            .formatted(
                                    log.getPath(),
                                    String.join(", ", emptied.subList(0, named)),
                                    named < emptied.size()
                                            ? " and " + (emptied.size() - named) + " more"
                                            : ""));
        }
    }

    private static List<RemoveFile> oldFiles(Snapshot snapshot, PartitionSet overwritten) {
        List<RemoveFile> removed = new ArrayList<>();
        if (snapshot.exists()) {
            long now = System.currentTimeMillis();
            try (CloseableIterator<AddFile> files = snapshot.scan()) {
                files.forEachRemaining(
                        file -> {
                            if (overwritten.contains(file)) {
                                removed.add(file.remove(now, true));
                            }
                        });
            }
        }
        return removed;
    }

    private void checkConcurrentCommits(CommitAttempt attempt, PartitionSet overwritten) {
        checkedVersion = Math.max(checkedVersion, attempt.baseVersion());
        while (checkedVersion < attempt.snapshot().getVersion()) {
            long version = checkedVersion + 1;
            VersionLog commit =
                    log.readCommit(version)
                            .orElseThrow(() -> conflict(version, "has left the log since"));
            try (CloseableIterator<Action> actions = commit.actions(CONFLICTING)) {
                while (actions.hasNext()) {
                    Action action = actions.next();
                    if (action instanceof FileAction file) {
                        if (file.dataChange() && overwritten.contains(file)) {
                            throw conflict(version, "changed rows that this job overwrites");
                        }
                    } else if (attempt.startsEmpty() && version > 0) {
                        throw conflict(version, "changed the definition that this job replaces");
                    }
                }
            }
            checkedVersion = version;
        }
    }

    private DeltaException conflict(long version, String what) {
        return new DeltaException(
                "Table %s has a conflicting write: version %s, committed while this job ran, %s. Nothing was changed. Run the job again."
                        .formatted(log.getPath(), version, what));
    }

    private String operation(CommitAttempt attempt) {
        return switch (kind) {
            case STATIC, DYNAMIC, UNSPECIFIED -> "WRITE";
            case CREATE, REPLACE ->
                    attempt.snapshot().exists()
                            ? "REPLACE TABLE AS SELECT"
                            : "CREATE TABLE AS SELECT";
        };
    }

    private Map<String, String> parameters(CommitAttempt attempt) {
        Map<String, String> parameters = new LinkedHashMap<>();
        if (kind != OverwriteMode.Kind.CREATE && kind != OverwriteMode.Kind.REPLACE) {
            parameters.put("mode", "Overwrite");
            parameters.put(
                    "partitionOverwriteMode",
                    kind == OverwriteMode.Kind.DYNAMIC ? "dynamic" : "static");
        }
        parameters.put("partitionBy", Json.write(attempt.metadata().partitionColumns()));
        if (!staticPartition.isEmpty()) {
            parameters.put("partition", Json.write(staticPartition));
        }
        return parameters;
    }

    @Override
    public void committed(long version) throws IOException {
        rows.committed(version);
    }

    @Override
    public Map<String, LongSupplier> gauges() {
        return rows.gauges();
    }

    @Override
    public void close() throws IOException {
        rows.close();
    }
}
