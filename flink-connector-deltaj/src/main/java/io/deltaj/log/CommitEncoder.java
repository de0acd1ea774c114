package io.deltaj.log;

import io.deltaj.common.TableError;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.feature.TableProperty;

import org.jspecify.annotations.Nullable;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Builds the content of a commit file. It is built again for each version that is tried, because
 * row ids and in-commit timestamps depend on the previous version.
 */
final class CommitEncoder {
    private final String table;
    private final PendingActions actions;
    private final ReadSet reads;
    private final Operation operation;
    private final String engineInfo;
    private final boolean preservesRowIds;
    private final String txnId = UUID.randomUUID().toString();

    CommitEncoder(
            String table,
            PendingActions actions,
            ReadSet reads,
            Operation operation,
            String engineInfo,
            boolean preservesRowIds) {
        this.table = table;
        this.actions = actions;
        this.reads = reads;
        this.operation = operation;
        this.engineInfo = engineInfo;
        this.preservesRowIds = preservesRowIds;
    }

    /** Returns the unique id of this commit, which is the same in every attempt. */
    String txnId() {
        return txnId;
    }

    /** Validates the actions as the version after the base, and serializes them. */
    byte[] encodeAfter(CommitBase base) {
        Metadata metadata = actions.metadata == null ? base.metadata() : actions.metadata;
        Protocol protocol = actions.protocol == null ? base.protocol() : actions.protocol;
        ActionRules.check(table, actions, protocol, metadata);
        if (base.exists()) {
            ActionRules.checkAppendOnly(table, actions, base.metadata());
        }
        long now = System.currentTimeMillis();
        Long inCommitTimestamp = null;
        if (TableFeature.IN_COMMIT_TIMESTAMP.isActive(protocol, metadata)) {
            inCommitTimestamp = base.exists() ? Math.max(now, base.timestamp() + 1) : now;
        }
        List<Action> lines = new ArrayList<>();
        lines.add(commitInfo(protocol, metadata, now, inCommitTimestamp));
        if (actions.metadata != null) {
            lines.add(withEnablement(actions.metadata, base, inCommitTimestamp));
        }
        if (actions.protocol != null) {
            lines.add(actions.protocol);
        }
        lines.addAll(actions.transactions.values());
        lines.addAll(actions.domains.values());
        lines.addAll(actions.removes.values());
        lines.addAll(addedFiles(base, protocol, metadata));
        lines.addAll(actions.changeFiles.values());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Action action : lines) {
            bytes.writeBytes(line(action));
            bytes.write('\n');
        }
        return bytes.toByteArray();
    }

    private byte[] line(Action action) {
        try {
            return ActionJson.toLine(action);
        } catch (IllegalArgumentException e) {
            throw TableError.of(
                            table,
                            "cannot take this commit, because its '%s' action could not be read again: %s",
                            ActionKind.of(action).field(),
                            e.getMessage())
                    .remedy("Nothing was committed. Make the action smaller");
        }
    }

    private List<Action> addedFiles(CommitBase base, Protocol protocol, Metadata metadata) {
        if (actions.adds.isEmpty() || !FeatureChecks.assignsRowIds(protocol, metadata)) {
            return List.copyOf(actions.adds.values());
        }
        RowIds ids = new RowIds(table, base.version() + 1, base.rowTracking());
        List<Action> lines = new ArrayList<>();
        for (AddFile file : actions.adds.values()) {
            lines.add(ids.assign(file));
        }
        ids.highWaterMark().ifPresent(lines::add);
        return lines;
    }

    /**
     * Records the version and time at which in-commit timestamps begin, if this commit enables them
     * on an existing table.
     */
    private static Metadata withEnablement(
            Metadata metadata, CommitBase base, @Nullable Long inCommitTimestamp) {
        if (inCommitTimestamp == null
                || !base.exists()
                || TableFeature.IN_COMMIT_TIMESTAMP.isActive(base.protocol(), base.metadata())) {
            return metadata;
        }
        return metadata.withProperty(
                        TableProperty.IN_COMMIT_TIMESTAMPS_SINCE_VERSION.key(),
                        Long.toString(base.version() + 1))
                .withProperty(
                        TableProperty.IN_COMMIT_TIMESTAMPS_SINCE_TIMESTAMP.key(),
                        inCommitTimestamp.toString());
    }

    private CommitInfo commitInfo(
            Protocol protocol, Metadata metadata, long now, @Nullable Long inCommitTimestamp) {
        boolean blindAppend =
                actions.removes.isEmpty() && actions.changeFiles.isEmpty() && !reads.hasFiles();
        Map<String, String> tags = new LinkedHashMap<>(operation.tags());
        if (TableFeature.ROW_TRACKING.isActive(protocol, metadata)) {
            boolean preserved =
                    preservesRowIds || actions.removes.isEmpty() || actions.adds.isEmpty();
            tags.put("delta.rowTracking.preserved", Boolean.toString(preserved));
        }
        return new CommitInfo(Map.of())
                .with("inCommitTimestamp", inCommitTimestamp)
                .with("timestamp", inCommitTimestamp == null ? now : inCommitTimestamp)
                .with("operation", operation.name())
                .with("operationParameters", operation.parameters())
                .with("readVersion", reads.version() < 0 ? null : reads.version())
                .with("isolationLevel", IsolationLevel.of(actions, metadata).toString())
                .with("isBlindAppend", blindAppend)
                .with("operationMetrics", operation.metrics())
                .with("userMetadata", operation.userMetadata())
                .with("tags", tags.isEmpty() ? null : tags)
                .with("engineInfo", engineInfo)
                .with("txnId", txnId);
    }
}
