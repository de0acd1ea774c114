package io.deltaj.flink.sink.mode;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.mark.MarkPointer;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.partition.Partition;
import io.deltaj.log.partition.TableZone;

import java.io.IOException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Adds the removal of the old files to another mode's changes.
 *
 * <p>Rows that others wrote to the overwritten partitions since the job was built are a conflict:
 * the job may have read the table, and would delete them without having seen them. A compaction is
 * not a conflict, because the files to remove are taken from the attempt's snapshot.
 */
final class OverwriteCommitter implements ModeCommitter {
    private static final Set<ActionKind> CONFLICTING =
            EnumSet.of(ActionKind.ADD, ActionKind.REMOVE, ActionKind.METADATA);
    private static final int MAX_NAMED_PARTITIONS = 5;
    private static final Operation WRITE = Operation.of("WRITE").withParameter("mode", "Overwrite");

    private final DeltaLog log;
    private final ZoneId zone;
    private final ModeCommitter rows;
    private final OverwriteMode.Kind kind;
    private final Map<String, String> staticPartition;

    private long checkedVersion = -1;

    OverwriteCommitter(
            CommitterContext context,
            ModeCommitter rows,
            OverwriteMode.Kind kind,
            Map<String, String> staticPartition) {
        this.log = context.log();
        this.zone = context.zone();
        this.rows = rows;
        this.kind = kind;
        this.staticPartition = staticPartition;
    }

    @Override
    public CommitContent prepare(CommitAttempt attempt) throws IOException {
        checkStaticPartition(attempt.metadata());
        boolean removesAll =
                attempt.startsEmpty()
                        || (staticPartition.isEmpty() && !isDynamic(attempt.metadata()));
        List<? extends Action> ofRows =
                rows.prepare(removesAll ? attempt.startingEmpty() : attempt).actions();
        List<AddFile> written = newFiles(attempt, ofRows);
        Predicate<FileAction> overwritten = overwrittenFiles(attempt.metadata(), written);
        checkConcurrentCommits(attempt, overwritten);

        List<RemoveFile> removed = oldFiles(attempt.snapshot(), overwritten);
        if (kind == OverwriteMode.Kind.UNSPECIFIED) {
            refuseUnnamedPartitions(attempt, written, removed);
        }
        Set<String> removedPaths =
                removed.stream().map(RemoveFile::path).collect(Collectors.toSet());
        List<Action> actions = new ArrayList<>(removed);
        for (Action action : ofRows) {
            // A commit with change files is read from those alone, which would hide the removed
            // rows. Without them, the change feed is derived from the add and remove actions.
            boolean superseded =
                    action instanceof AddCdcFile
                            || (action instanceof FileAction file
                                    && removedPaths.contains(file.path()));
            if (!superseded) {
                actions.add(action);
            }
        }
        // The rows' own commit names a new list if they include ordered deletes.
        if (removesAll && actions.stream().noneMatch(SetTransaction.class::isInstance)) {
            actions.addAll(MarkPointer.forget(attempt.snapshot()));
        }
        Operation operation =
                WrittenTotals.of(written)
                        .addTo(operation(attempt))
                        .withMetric("numRemovedFiles", removed.size());
        return new CommitContent(actions, operation, false);
    }

    /** Under a merge rule, the commit may put other files in place of the writers'. */
    private static List<AddFile> newFiles(CommitAttempt attempt, List<? extends Action> actions) {
        if (attempt.results().stream()
                .noneMatch(
                        result ->
                                result instanceof WriteResult.Upserted upserted
                                        && upserted.merge() != null)) {
            return attempt.files();
        }
        Set<String> old =
                actions.stream()
                        .filter(RemoveFile.class::isInstance)
                        .map(action -> ((RemoveFile) action).path())
                        .collect(Collectors.toSet());
        return actions.stream()
                .filter(AddFile.class::isInstance)
                .map(AddFile.class::cast)
                .filter(file -> !old.contains(file.path()))
                .toList();
    }

    private boolean isDynamic(Metadata table) {
        return kind == OverwriteMode.Kind.DYNAMIC && table.columns().isPartitioned();
    }

    private void checkStaticPartition(Metadata metadata) {
        for (String column : staticPartition.keySet()) {
            if (!metadata.columns().isPartition(column)) {
                throw TableError.of(
                                log.root(),
                                "has a conflicting write: it is no longer partitioned by `%s`",
                                column)
                        .remedy(
                                "Nothing was changed. Overwrite by its present partition columns, %s",
                                metadata.partitionColumns());
            }
        }
    }

    private Predicate<FileAction> overwrittenFiles(Metadata metadata, List<AddFile> written) {
        Metadata table = TableZone.seenFrom(zone, metadata);
        if (isDynamic(metadata)) {
            return inPartitionsOf(written, table);
        }
        // The writers read a static timestamp without an offset as UTC, whatever the table's zone.
        Partition named = Partition.ofSpec(metadata, staticPartition, ZoneOffset.UTC);
        return file -> mayBeInAnyPartition(file) || named.contains(table, file.partitionValues());
    }

    private static Predicate<FileAction> inPartitionsOf(List<AddFile> files, Metadata table) {
        Set<Partition> partitions = new HashSet<>();
        files.forEach(file -> partitions.add(Partition.ofFile(table, file.partitionValues())));
        return file ->
                mayBeInAnyPartition(file)
                        ? !partitions.isEmpty()
                        : partitions.contains(Partition.ofFile(table, file.partitionValues()));
    }

    /** Old writers leave the partition values out of a remove action. */
    private static boolean mayBeInAnyPartition(FileAction file) {
        return file instanceof RemoveFile && file.partitionValues().isEmpty();
    }

    /** Throws if a partition would be emptied that the static partition does not name in full. */
    private void refuseUnnamedPartitions(
            CommitAttempt attempt, List<AddFile> written, List<RemoveFile> removed) {
        Metadata table = TableZone.seenFrom(zone, attempt.metadata());
        Set<String> named = staticPartition.keySet();
        if (table.partitionColumns().stream()
                .allMatch(column -> named.stream().anyMatch(column::equalsIgnoreCase))) {
            return;
        }
        List<String> emptied =
                removed.stream()
                        .filter(inPartitionsOf(written, table).negate())
                        .map(file -> Partition.ofFile(table, file.partitionValues()).toString())
                        .distinct()
                        .sorted()
                        .toList();
        if (!emptied.isEmpty()) {
            int shown = Math.min(emptied.size(), MAX_NAMED_PARTITIONS);
            throw TableError.of(
                            log.root(),
                            "has partitions that get no rows from this overwrite: %s%s",
                            String.join(", ", emptied.subList(0, shown)),
                            shown < emptied.size()
                                    ? " and " + (emptied.size() - shown) + " more"
                                    : "")
                    .remedy(
                            "Nothing was changed. Set 'sink.partition-overwrite' = 'dynamic' to keep them, or 'static' to delete them");
        }
    }

    private static List<RemoveFile> oldFiles(Snapshot snapshot, Predicate<FileAction> overwritten) {
        List<RemoveFile> removed = new ArrayList<>();
        if (snapshot.exists()) {
            long now = System.currentTimeMillis();
            try (CloseableIterator<AddFile> files = snapshot.scan()) {
                files.forEachRemaining(
                        file -> {
                            if (overwritten.test(file)) {
                                removed.add(file.remove(now, true));
                            }
                        });
            }
        }
        return removed;
    }

    private void checkConcurrentCommits(CommitAttempt attempt, Predicate<FileAction> overwritten) {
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
                        if (file.dataChange() && overwritten.test(file)) {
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
        return TableError.of(
                        log.root(),
                        "has a conflicting write: version %s, committed while this job ran, %s",
                        version,
                        what)
                .remedy("Nothing was changed. Run the job again");
    }

    private Operation operation(CommitAttempt attempt) {
        Operation operation =
                switch (kind) {
                    case STATIC, UNSPECIFIED ->
                            WRITE.withParameter("partitionOverwriteMode", "static");
                    case DYNAMIC -> WRITE.withParameter("partitionOverwriteMode", "dynamic");
                    case CREATE, REPLACE ->
                            Operation.of(
                                    attempt.snapshot().exists()
                                            ? "REPLACE TABLE AS SELECT"
                                            : "CREATE TABLE AS SELECT");
                };
        operation = operation.withParameter("partitionBy", attempt.metadata().partitionColumns());
        return staticPartition.isEmpty()
                ? operation
                : operation.withParameter("partition", staticPartition);
    }

    @Override
    public void committed(long version) throws IOException {
        rows.committed(version);
    }

    @Override
    public void close() throws IOException {
        rows.close();
    }
}
