package io.deltaj.log.replay;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.checkpoint.CheckpointReader;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.Commit;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An existing table at one version: its protocol, metadata, transactions and domains, and the log
 * files from which its data files are replayed.
 */
@Internal
public final class TableState {
    private final LogDirectory log;

    /** This version's commit, or its checkpoint if the commit is gone. */
    private final LogFile anchor;

    private final Protocol protocol;
    private final Metadata metadata;
    private final Map<String, SetTransaction> transactions;
    private final Map<String, DomainMetadata> domains;
    private final @Nullable CheckpointReader checkpoint;
    private final CommitChain deltas;
    private final @Nullable TurnRequest turnRequest;

    TableState(
            LogDirectory log,
            LogFile anchor,
            Protocol protocol,
            Metadata metadata,
            Map<String, SetTransaction> transactions,
            Map<String, DomainMetadata> domains,
            @Nullable CheckpointReader checkpoint,
            CommitChain deltas,
            @Nullable TurnRequest turnRequest) {
        this.log = log;
        this.anchor = anchor;
        this.protocol = protocol;
        this.metadata = metadata;
        this.transactions = transactions;
        this.domains = domains;
        this.checkpoint = checkpoint;
        this.deltas = deltas;
        this.turnRequest = turnRequest;
    }

    public LogDirectory log() {
        return log;
    }

    public long version() {
        return anchor.version();
    }

    public Protocol protocol() {
        return protocol;
    }

    public Metadata metadata() {
        return metadata;
    }

    public Map<String, DomainMetadata> domains() {
        return Collections.unmodifiableMap(domains);
    }

    /** Returns the transactions that have not expired under the table's retention for them. */
    public Map<String, SetTransaction> transactions() {
        Map<String, SetTransaction> live = new LinkedHashMap<>(transactions);
        live.values().removeIf(this::isExpired);
        return Collections.unmodifiableMap(live);
    }

    public Optional<SetTransaction> transaction(String appId) {
        return Optional.ofNullable(transactions.get(appId)).filter(entry -> !isExpired(entry));
    }

    private boolean isExpired(SetTransaction entry) {
        Optional<Duration> retention = property(TableProperty.SET_TRANSACTION_RETENTION);
        Long updated = entry.lastUpdated();
        return retention.isPresent()
                && (updated == null
                        || updated <= System.currentTimeMillis() - retention.get().toMillis());
    }

    public <T> T property(TableProperty<T> property) {
        return property.get(log().root().toString(), metadata.configuration());
    }

    /** Returns this version's commit, or empty if only its checkpoint is left. */
    public Optional<Commit> commit() {
        return anchor.kind() == LogFile.Kind.COMMIT
                ? Optional.of(new Commit(log, anchor))
                : Optional.empty();
    }

    /** Returns the open request for a turn. One that a checkpoint covers may be missed. */
    public @Nullable TurnRequest turnRequest() {
        return turnRequest;
    }

    public boolean hasInCommitTimestamps() {
        return TableFeature.IN_COMMIT_TIMESTAMP.isActive(protocol, metadata);
    }

    /**
     * Returns the in-commit timestamp, which reads the commit, or the file's time if the table has
     * no such timestamps.
     */
    public long timestamp() {
        return commit().filter(commit -> hasInCommitTimestamps())
                .map(Commit::requireInCommitTimestamp)
                .orElse(anchor.modificationTime());
    }

    /**
     * Checks, with one storage call, that this version is unchanged in the log. Returns false if
     * the version was cleaned up, or the table was deleted or recreated.
     */
    public boolean isIntact() {
        return log.isUnchanged(anchor);
    }

    /**
     * Returns the version of the checkpoint that replay starts from, or -1 if it starts at the
     * first commit.
     */
    public long checkpointVersion() {
        return checkpoint == null ? -1 : checkpoint.version();
    }

    /** Returns the bytes of that checkpoint's own files, without sidecars. */
    public long checkpointSize() {
        return checkpoint == null
                ? 0
                : checkpoint.checkpoint().files().stream().mapToLong(LogFile::size).sum();
    }

    /** Streams the live adds, the tombstones, or both, in no particular order. */
    public CloseableIterator<Action> files(FileQuery query) {
        return new FileReplay(this, query);
    }

    /** Returns the state after the next commit. */
    public TableState after(LogFile commit) {
        return new StateBuilder(this).apply(commit).build(commit);
    }

    /**
     * Returns the same state, replayed from a newer checkpoint. A checkpoint that is not newer, or
     * is past this version, is ignored.
     */
    public TableState startingFrom(CheckpointReader newer) {
        if (newer.version() <= checkpointVersion() || newer.version() > version()) {
            return this;
        }
        CommitChain later = CommitChain.NONE;
        List<LogFile> files = deltas.newestFirst();
        for (int i = files.size() - 1; i >= 0; i--) {
            LogFile file = files.get(i);
            if (file.lastVersion() > newer.version()) {
                later = later.append(file);
            }
        }
        return new TableState(
                log,
                anchor,
                protocol,
                metadata,
                transactions(),
                domains,
                newer,
                later,
                turnRequest);
    }

    Map<String, SetTransaction> allTransactions() {
        return transactions;
    }

    Map<String, DomainMetadata> allDomains() {
        return domains;
    }

    @Nullable CheckpointReader checkpoint() {
        return checkpoint;
    }

    CommitChain deltas() {
        return deltas;
    }
}
