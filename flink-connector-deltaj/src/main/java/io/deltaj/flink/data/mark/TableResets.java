package io.deltaj.flink.data.mark;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.history.VersionUnavailableException;

import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the commits that start a table afresh, by whichever engine: TRUNCATE, an overwrite of all
 * rows, REPLACE and RESTORE. Earlier deletes no longer count after them.
 */
final class TableResets {
    private TableResets() {}

    /** Looks at the commits after one version up to another, as far as the log still has them. */
    static boolean anyBetween(DeltaLog log, long after, long last) {
        for (long version = last; version > after; version--) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return false;
            }
            if (isReset(log, commit.get())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isReset(DeltaLog log, VersionLog commit) {
        CommitInfo info = commit.getCommitInfo().orElseGet(() -> new CommitInfo(Map.of()));
        String operation = Objects.requireNonNullElse(info.operation(), "");
        Map<String, String> parameters = info.operationParameters();
        return switch (operation) {
            case "TRUNCATE", "RESTORE", "CLONE" -> true;
            case "DELETE" -> isUnconditional(info) && leavesNoOldFile(log, commit);
            case "WRITE" ->
                    "Overwrite".equalsIgnoreCase(parameters.get("mode"))
                            && overwritesAll(log, commit, parameters);
            case "STREAMING UPDATE" -> "Complete".equalsIgnoreCase(parameters.get("outputMode"));
            // Spark logs saveAsTable with replaceWhere under these names too.
            default ->
                    operation.contains("REPLACE TABLE") && overwritesAll(log, commit, parameters);
        };
    }

    /** Flink does not tell deltaj the condition of a DELETE that has to read rows. */
    private static boolean isUnconditional(CommitInfo delete) {
        String predicate = delete.operationParameters().get("predicate");
        return predicate == null
                ? !String.valueOf(delete.engineInfo()).contains("deltaj")
                : matchesAll(predicate);
    }

    /**
     * An overwrite of the only partition that has rows removes all files too, so the parameters
     * count first. Spark writes the first two of them, and deltaj the others.
     */
    private static boolean overwritesAll(
            DeltaLog log, VersionLog commit, Map<String, String> parameters) {
        String partitionBy = parameters.getOrDefault("partitionBy", "[]");
        boolean isPartial =
                !matchesAll(parameters.getOrDefault("predicate", ""))
                        || Boolean.parseBoolean(parameters.get("isDynamicPartitionOverwrite"))
                        || parameters.containsKey("partition")
                        || ("dynamic".equals(parameters.get("partitionOverwriteMode"))
                                && !partitionBy.equals("[]"));
        return !isPartial && leavesNoOldFile(log, commit);
    }

    private static boolean matchesAll(String predicate) {
        return predicate.matches("(?i)[\\[\\]\"]*(true)?[\\[\\]\"]*");
    }

    /** Some engines log an overwrite of some partitions like one of all rows. */
    private static boolean leavesNoOldFile(DeltaLog log, VersionLog commit) {
        Set<String> added = new HashSet<>();
        Set<String> removed = new HashSet<>();
        try (CloseableIterator<Action> actions =
                commit.actions(EnumSet.of(ActionKind.ADD, ActionKind.REMOVE))) {
            actions.forEachRemaining(
                    action ->
                            (action instanceof AddFile ? added : removed)
                                    .add(((FileAction) action).path()));
        }
        try {
            return Collections.disjoint(added, removed)
                    && log.getSnapshotForVersionAsOf(commit.getVersion()).totals().files()
                            == added.size();
        } catch (VersionUnavailableException cleanedUp) {
            return false;
        }
    }
}
