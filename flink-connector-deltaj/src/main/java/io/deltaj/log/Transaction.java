package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.feature.CatalogRules;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.ProtocolUpgrade;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.log.stats.FileFilter;

import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The {@link OptimisticTransaction}, with the controls that deltaj's own writers need. */
@Internal
public final class Transaction implements OptimisticTransaction {
    private static final String ENGINE = engineInfo();

    private final DeltaLog log;
    private final Snapshot snapshot;
    private final ReadSet reads;
    private @Nullable Metadata newMetadata;
    private @Nullable Protocol newProtocol;

    private @Nullable FreshDefinition fresh;
    private @Nullable KnownPaths knownPaths;
    private boolean mayRebase = true;
    private boolean preservesRowIds;
    private boolean mayAddRows = true;
    private boolean restores;
    private boolean needsUpkeep = true;
    private boolean used;

    private Transaction(DeltaLog log, Snapshot snapshot) {
        this.log = log;
        this.snapshot = snapshot;
        this.reads = new ReadSet(snapshot);
    }

    /** Starts on the newest version. */
    public static Transaction start(DeltaLog log) {
        return start(log, log.update());
    }

    /** Starts on a snapshot of this log. All later versions count as concurrent commits. */
    public static Transaction start(DeltaLog log, Snapshot snapshot) {
        if (snapshot.exists()) {
            FeatureChecks.checkCommittable(
                    log.getPath(), snapshot.getProtocol(), snapshot.getMetadata());
            log.catalogRules().checkCommittable(snapshot.getProtocol());
        }
        return new Transaction(log, snapshot);
    }

    DeltaLog log() {
        return log;
    }

    /** Returns the snapshot that is read. Scanning it directly adds nothing to the read set. */
    public Snapshot snapshot() {
        return snapshot;
    }

    @Override
    public long readVersion() {
        return snapshot.getVersion();
    }

    @Override
    public Metadata metadata() {
        return newMetadata == null ? snapshot.requireTable().getMetadata() : newMetadata;
    }

    /** Returns the table's protocol, with the upgrades that this transaction's metadata needs. */
    public Protocol protocol() {
        return newProtocol == null ? snapshot.requireTable().getProtocol() : newProtocol;
    }

    @Override
    public CloseableIterator<AddFile> markFilesAsRead(Expression predicate) {
        return reads.scan(predicate);
    }

    /** Like {@link #markFilesAsRead(Expression)}, for a filter that has its own time zone. */
    public CloseableIterator<AddFile> markFilesAsRead(FileFilter filter) {
        return reads.scan(filter);
    }

    /** Makes the commit conflict with any that removes or changes one of these files. */
    public void markFilesAsRead(Collection<AddFile> files) {
        reads.addFiles(files);
    }

    @Override
    public void readWholeTable() {
        reads.addWholeTable();
    }

    @Override
    public long txnVersion(String appId) {
        reads.addApplication(appId);
        return snapshot.exists() ? snapshot.txnVersion(appId).orElse(-1) : -1;
    }

    @Override
    public void updateMetadata(Metadata metadata) {
        Metadata existing = snapshot.exists() ? snapshot.getMetadata() : null;
        Metadata proposed = metadata;
        if (existing != null && !existing.id().equals(metadata.id())) {
            MetadataRules.checkRoundTrip(log.getPath(), metadata);
            fresh = new FreshDefinition(log.getPath(), existing, metadata);
            proposed = fresh.completed();
        }
        Metadata defined = MetadataRules.complete(log.getPath(), existing, proposed);
        CatalogRules catalog = log.catalogRules();
        catalog.checkDefinition(existing, defined);
        Metadata whole = catalog.withRequired(existing, defined);
        setMetadata(
                whole.equals(defined)
                        ? defined
                        : MetadataRules.complete(log.getPath(), existing, whole));
        restores = false;
    }

    /**
     * Sets the metadata of an earlier version; the commit must restore that version's files too.
     * The protocol, in-commit timestamps, the highest column id and identity counters keep their
     * current values.
     */
    public void restoreMetadata(Metadata earlier) {
        Metadata existing = snapshot.getMetadata();
        setMetadata(
                MetadataRules.restore(
                        existing, log.catalogRules().withRequired(existing, earlier)));
        restores = true;
    }

    private void setMetadata(Metadata metadata) {
        Metadata before = snapshot.exists() ? snapshot.getMetadata() : null;
        Protocol protocol =
                before == null
                        ? ProtocolUpgrade.lowest(metadata)
                        : ProtocolUpgrade.upgrade(snapshot.getProtocol(), before, metadata);
        Map<String, String> stored = new LinkedHashMap<>(metadata.configuration());
        stored.keySet().removeAll(UserProperties.newRequests(before, metadata).keySet());
        FeatureChecks.checkCommittable(log.getPath(), protocol, metadata);
        log.catalogRules().checkNewProtocol(protocol);
        newMetadata = metadata.withConfiguration(stored);
        newProtocol = protocol;
    }

    /**
     * Makes the commit succeed only as the version right after the one that was read. Losing that
     * race throws {@link io.deltaj.log.conflict.ConcurrentWriteException}.
     */
    public Transaction forbidRebase() {
        mayRebase = false;
        return this;
    }

    /**
     * Makes the commit validate its files against the table's, which can cost a scan. deltaj's own
     * writers skip this, because they give new files random names and take all other files from the
     * snapshot.
     */
    Transaction validateFiles(KnownPaths known) {
        knownPaths = known;
        return this;
    }

    /**
     * Writes no checksum and no checkpoint after the commit. In a table that is about to be
     * deleted, a late one would be left in the folder.
     */
    public Transaction skipUpkeep() {
        needsUpkeep = false;
        return this;
    }

    /** States that every row which the commit copies or updates keeps its row id. */
    public Transaction preservesRowIds() {
        preservesRowIds = true;
        return this;
    }

    /**
     * States that the added files hold only rows that the table has or had, with their identity
     * values unchanged.
     */
    public Transaction addsNoNewRows() {
        mayAddRows = false;
        return this;
    }

    /**
     * Throws if these actions conflict with a commit between this snapshot and a later one. It
     * commits nothing: the caller then commits the actions on the later snapshot, in another
     * transaction.
     */
    public void checkConflicts(Iterable<? extends Action> actions, Snapshot later) {
        String table = log.getPath();
        if (!later.exists() || !later.getMetadata().id().equals(metadata().id())) {
            throw new TableReplacedException(table, readVersion());
        }
        ConflictChecker conflicts =
                new ConflictChecker(table, PendingActions.of(table, actions, false), reads);
        CommitBase base = new CommitBase(snapshot);
        while (base.version() < later.getVersion()) {
            Optional<VersionLog> commit = log.readCommit(base.version() + 1);
            if (commit.isEmpty()) {
                conflicts.checkGap(base, later);
                return;
            }
            conflicts.checkAndAdvance(commit.get(), base);
        }
    }

    @Override
    public CommitResult commit(Iterable<? extends Action> actions, Operation operation) {
        return commitWithEngine(ENGINE, actions, operation);
    }

    @Override
    public CommitResult commit(
            Iterable<? extends Action> actions, Operation operation, String engineInfo) {
        return commitWithEngine(
                engineInfo.replaceAll("\\s", "-") + ' ' + ENGINE, actions, operation);
    }

    private CommitResult commitWithEngine(
            String engine, Iterable<? extends Action> given, Operation operation) {
        String table = log.getPath();
        if (used) {
            throw TableError.in(table, "this transaction is over")
                    .as(IllegalStateException::new)
                    .remedy("Start a new one");
        }
        used = true;
        PendingActions actions = PendingActions.of(table, given, restores);
        actions.mayAddRows = mayAddRows;
        resolveMetadataAndProtocol(actions);
        if (knownPaths != null) {
            new FileActionValidator(log, actions, new SingleFileValidator(log, metadata()))
                    .check(snapshot, knownPaths);
        }
        if (snapshot.exists()) {
            MetadataTransition transition =
                    new MetadataTransition(table, snapshot, reads, metadata(), protocol());
            if (actions.metadata != null) {
                transition.prepare(actions, restores);
            }
            if (fresh != null) {
                transition.check(actions, fresh);
            }
        }
        if (!restores) {
            ActionRules.checkPartitionValues(table, actions, metadata());
        }
        CommitEncoder encoder =
                new CommitEncoder(table, actions, reads, operation, engine, preservesRowIds);
        ConflictChecker conflicts = new ConflictChecker(table, actions, reads);
        CommitResult result =
                new CommitLoop(log, encoder, conflicts, mayRebase).run(new CommitBase(snapshot));
        if (needsUpkeep) {
            log.afterCommit(result.getVersion());
        }
        log.listener()
                .ifPresent(heard -> heard.committed(result.getVersion(), actions.metadata != null));
        return result;
    }

    /**
     * Sets the metadata and protocol actions if the commit changes them, and clears them if it does
     * not.
     */
    private void resolveMetadataAndProtocol(PendingActions actions) {
        if (actions.metadata != null) {
            updateMetadata(actions.metadata);
        }
        if (newMetadata == null && !snapshot.exists()) {
            throw new IllegalStateException(
                    "There is no table at %s. Call updateMetadata to create it."
                            .formatted(log.getPath()));
        }
        if (actions.protocol != null) {
            newProtocol = ProtocolUpgrade.union(protocol(), actions.protocol);
            FeatureChecks.checkCommittable(log.getPath(), newProtocol, metadata());
            log.catalogRules().checkNewProtocol(newProtocol);
        }
        boolean creates = !snapshot.exists();
        actions.metadata =
                creates || !metadata().equals(snapshot.getMetadata()) ? metadata() : null;
        actions.protocol =
                creates || !protocol().equals(snapshot.getProtocol()) ? protocol() : null;
        if (actions.metadata != null && !restores) {
            ActionRules.checkDefinition(
                    log.root(), creates ? null : snapshot.getMetadata(), protocol(), metadata());
        }
    }

    private static String engineInfo() {
        String version = Transaction.class.getPackage().getImplementationVersion();
        return version == null ? "deltaj" : "deltaj/" + version;
    }
}
