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

/** An existing table at one version: all but its files, and where to replay those from. */
@Internal
public final class TableState {
    private final LogDirectory log;
    private final LogFile anchor;
    private final Protocol protocol;
    private final Metadata metadata;
    private final Map<String, SetTransaction> transactions;
    private final Map<String, DomainMetadata> domains;
    private final @Nullable CheckpointReader checkpoint;
    private final Deltas deltas;

    TableState(
            LogDirectory log,
            LogFile anchor,
            Protocol protocol,
            Metadata metadata,
            Map<String, SetTransaction> transactions,
            Map<String, DomainMetadata> domains,
            @Nullable CheckpointReader checkpoint,
            Deltas deltas) {
        this.log = log;
        this.anchor = anchor;
        this.protocol = protocol;
        this.metadata = metadata;
        this.transactions = transactions;
        this.domains = domains;
        this.checkpoint = checkpoint;
        this.deltas = deltas;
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

    /** Returns the transactions that have not outlived the table's retention for them. */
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

    /** Returns this version's commit, unless only its checkpoint is left. */
    public Optional<Commit> commit() {
        return anchor.kind() == LogFile.Kind.COMMIT
                ? Optional.of(new Commit(log, anchor))
                : Optional.empty();
    }

    public boolean hasInCommitTimestamps() {
        return TableFeature.IN_COMMIT_TIMESTAMP.isActive(protocol, metadata);
    }

    /** Returns the in-commit timestamp, for which it reads the commit, or else the file's time. */
    public long timestamp() {
        return commit().filter(commit -> hasInCommitTimestamps())
                .map(Commit::requireInCommitTimestamp)
                .orElse(anchor.modificationTime());
    }

    /**
     * Tells, with one storage call, whether this version is still in the log as it was read. It is
     * not after the log was cleaned up past it, or the table was deleted or recreated.
     */
    public boolean isIntact() {
        return log.isUnchanged(anchor);
    }

    /** Returns the version that replay starts from, or -1 for the first commit. */
    public long checkpointVersion() {
        return checkpoint == null ? -1 : checkpoint.version();
    }

    /** Streams the live adds, the tombstones, or both, in no particular order. */
    public CloseableIterator<Action> files(FileQuery query) {
        return new FileReplay(this, query);
    }

    /** Returns the state after the next commit. */
    public TableState after(LogFile commit) {
        return new StateBuilder(this).apply(commit).build(commit);
    }

    /** Returns the same state, replayed from a checkpoint that is later than its own. */
    public TableState startingFrom(CheckpointReader newer) {
        if (newer.version() <= checkpointVersion() || newer.version() > version()) {
            return this;
        }
        Deltas later = Deltas.NONE;
        List<LogFile> files = deltas.newestFirst();
        for (int i = files.size() - 1; i >= 0; i--) {
            LogFile file = files.get(i);
            if (file.lastVersion() > newer.version()) {
                later = later.then(file);
            }
        }
        return new TableState(
                log, anchor, protocol, metadata, transactions(), domains, newer, later);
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

    Deltas deltas() {
        return deltas;
    }
}
