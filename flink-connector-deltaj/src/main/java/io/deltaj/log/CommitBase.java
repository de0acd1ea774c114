package io.deltaj.log;

import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.jspecify.annotations.Nullable;

/**
 * The version that a commit will follow: the snapshot that was read, advanced over the concurrent
 * commits since. If the table does not exist, it has no metadata or protocol.
 */
final class CommitBase {
    private final Snapshot snapshot;
    private @Nullable VersionLog last;
    private @Nullable Metadata metadata;
    private @Nullable Protocol protocol;
    private @Nullable DomainMetadata rowTracking;

    CommitBase(Snapshot snapshot) {
        this.snapshot = snapshot;
    }

    Snapshot snapshot() {
        return snapshot;
    }

    boolean exists() {
        return version() >= 0;
    }

    long version() {
        return last == null ? snapshot.getVersion() : last.getVersion();
    }

    long timestamp() {
        if (last == null) {
            return snapshot.getTimestamp();
        }
        return last.getCommitInfo()
                .map(CommitInfo::inCommitTimestamp)
                .orElseGet(last::getTimestamp);
    }

    Metadata metadata() {
        return metadata == null ? snapshot.getMetadata() : metadata;
    }

    Protocol protocol() {
        return protocol == null ? snapshot.getProtocol() : protocol;
    }

    /** Returns the domain that holds the highest row id, if there is one. */
    @Nullable DomainMetadata rowTracking() {
        return rowTracking != null || !snapshot.exists()
                ? rowTracking
                : snapshot.domainMetadata().get(RowIds.DOMAIN);
    }

    void advance(VersionLog commit, WinningCommit changes) {
        last = commit;
        metadata = changes.metadata == null ? metadata : changes.metadata;
        protocol = changes.protocol == null ? protocol : changes.protocol;
        rowTracking = changes.domains.getOrDefault(RowIds.DOMAIN, rowTracking);
    }
}
