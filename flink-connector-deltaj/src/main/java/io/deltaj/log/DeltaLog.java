package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.txn.Transaction;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.util.Map;
import java.util.Optional;

/** The transaction log of one Delta table. It is thread-safe and needs no closing. */
@Supported
@SuppressWarnings("DoNotCallSuggester")
public final class DeltaLog {
    private final Location root;
    private final Storage storage;

    private DeltaLog(Location root, Storage storage) {
        this.root = root;
        this.storage = storage;
    }

    public static DeltaLog forTable(String path) {
        return open(path, Map.of());
    }

    /** Reads nothing yet, and does not need the table to exist. */
    public static DeltaLog open(String path, Map<String, String> options) {
        return open(Location.parse(path), Storage.of(options));
    }

    @Internal
    public static DeltaLog open(Location root, Storage storage) {
        return new DeltaLog(root, storage);
    }

    public String getPath() {
        return root.toString();
    }

    /** Returns the last snapshot seen, loading one if need be. Version -1 means no table. */
    public Snapshot snapshot() {
        throw new UnsupportedOperationException("PENDING");
    }

    public Snapshot update() {
        throw new UnsupportedOperationException("PENDING");
    }

    public boolean tableExists() {
        throw new UnsupportedOperationException("PENDING");
    }

    public Snapshot getSnapshotForVersionAsOf(long version) {
        throw new UnsupportedOperationException("PENDING");
    }

    public Snapshot getSnapshotForTimestampAsOf(long timestamp) {
        throw new UnsupportedOperationException("PENDING");
    }

    public CloseableIterator<VersionLog> getChanges(long startVersion, boolean failOnDataLoss) {
        throw new UnsupportedOperationException("PENDING");
    }

    public long getVersionBeforeOrAtTimestamp(long timestamp) {
        throw new UnsupportedOperationException("PENDING");
    }

    public long getVersionAtOrAfterTimestamp(long timestamp) {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Never null: a commit without one gives just its timestamp. */
    public CommitInfo getCommitInfoAt(long version) {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Starts a transaction on the newest version, or one that creates the table. */
    public OptimisticTransaction startTransaction() {
        return Transaction.start(this);
    }

    @Internal
    public Location root() {
        return root;
    }

    @Internal
    public Storage storage() {
        return storage;
    }

    /** Looks for one commit, with one storage call and no listing. */
    @Internal
    public Optional<VersionLog> readCommit(long version) {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the oldest version whose commit file remains, or -1. It lists the log. */
    @Internal
    public long earliestCommit() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns the oldest version that has a snapshot, or -1. It lists the log. */
    @Internal
    public long earliestSnapshot() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Starts checksum, checkpoint and cleanup in the background. It never throws. */
    @Internal
    public void afterCommit(long version) {}

    /** Waits until the work of {@link #afterCommit} is done and its thread has ended. */
    @Internal
    public void awaitMaintenance() {}
}
