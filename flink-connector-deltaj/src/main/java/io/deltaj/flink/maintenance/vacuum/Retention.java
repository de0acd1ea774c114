package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.source.offset.Consumer;
import io.deltaj.flink.source.offset.ConsumerStore;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.feature.Features;
import io.deltaj.log.history.Timeline;

import org.apache.flink.annotation.Internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Which files a table still needs, by its log. Tombstones alone cannot tell: checkpoints drop them
 * after the table's own retention, and change files have none. So the commits are read too.
 */
@Internal
public final class Retention {
    /** How long a file that no commit names may wait for one. */
    static final Duration UNCOMMITTED_GRACE = Duration.ofHours(24);

    private final DeltaLog log;
    private final long cutoff;
    private final long uncommittedCutoff;
    private final PathSet needed;
    private final PathSet expired;
    private final List<Hold> holds = new ArrayList<>();
    private Snapshot snapshot;

    /** What a consumer has yet to read. */
    private record Hold(Consumer consumer, PathSet files) {

        /** The files of a snapshot that is being read are live, or removed by a later commit. */
        long firstCommit() {
            return consumer.inSnapshot() ? consumer.version() + 1 : consumer.version();
        }

        boolean needs(long version, FileAction action) {
            return version >= firstCommit()
                    && (consumer.inSnapshot()
                            || action.dataChange()
                            || action instanceof AddCdcFile);
        }
    }

    public Retention(DeltaLog log, Snapshot snapshot, Duration period) {
        long now = System.currentTimeMillis();
        this.log = log;
        this.snapshot = snapshot;
        this.cutoff = now - period.toMillis();
        this.uncommittedCutoff = Math.min(cutoff, now - UNCOMMITTED_GRACE.toMillis());
        this.needed = new PathSet(log.root());
        this.expired = new PathSet(log.root());
        for (Consumer consumer : new ConsumerStore(log.storage(), log.root()).list()) {
            if (consumer.offset().tableId().equals(snapshot.getMetadata().id())) {
                holds.add(new Hold(consumer, new PathSet(log.root())));
            }
        }
        try (CloseableIterator<AddFile> live = snapshot.scanWithoutStats()) {
            live.forEachRemaining(needed::add);
        }
        try (CloseableIterator<RemoveFile> tombstones = snapshot.tombstones()) {
            tombstones.forEachRemaining(
                    file -> (file.removedAfter(cutoff) ? needed : expired).add(file));
        }
        readCommits(new Timeline(snapshot.state()));
    }

    private void readCommits(Timeline timeline) {
        long firstRetained = timeline.lastAtOrBefore(cutoff) + 1;
        long first = Math.min(firstRetained, timeline.lastAtOrBefore(uncommittedCutoff) + 1);
        for (Hold hold : holds) {
            first = Math.min(first, hold.firstCommit());
        }
        for (long version = Math.max(first, timeline.earliestCommit());
                version <= snapshot.getVersion();
                version++) {
            try (CloseableIterator<Action> actions =
                    timeline.commit(version).actions(ActionKind.FILES)) {
                while (actions.hasNext()) {
                    note(version, (FileAction) actions.next(), version >= firstRetained);
                }
            }
        }
    }

    private void note(long version, FileAction action, boolean retained) {
        (retained ? needed : expired).add(action);
        for (Hold hold : holds) {
            if (!retained && hold.needs(version, action)) {
                hold.files.add(action);
            }
        }
    }

    /**
     * Takes in the commits made since, such as a restore, whose files are needed again.
     *
     * @return the versions that were new
     */
    List<Long> catchUp() {
        Snapshot latest = log.update();
        if (latest.getVersion() < snapshot.getVersion()
                || !latest.getMetadata().id().equals(snapshot.getMetadata().id())) {
            throw new DeltaException(
                    "Table %s was deleted or recreated while it was vacuumed. Run the vacuum again."
                            .formatted(log.getPath()));
        }
        Features.checkCommittable(log.getPath(), latest.getProtocol(), latest.getMetadata());
        List<Long> versions = new ArrayList<>();
        for (long version = snapshot.getVersion() + 1; version <= latest.getVersion(); version++) {
            try (CloseableIterator<Action> actions =
                    log.getChanges(version, true).next().actions(ActionKind.FILES)) {
                actions.forEachRemaining(action -> needed.add((FileAction) action));
            }
            versions.add(version);
        }
        snapshot = latest;
        return versions;
    }

    Snapshot snapshot() {
        return snapshot;
    }

    /**
     * Tells whether a version within the retention may need the file at this path from the root.
     */
    public boolean isNeeded(String path) {
        return needed.mayContain(path);
    }

    /**
     * Tells whether only a consumer could still want a file.
     *
     * @param tableArea whether it lies where writers put table files, so that it is ours to delete
     *     even if no commit names it
     */
    boolean isExpired(String path, long modified, boolean tableArea) {
        return modified <= cutoff
                && !isNeeded(path)
                && (expired.contains(path) || (tableArea && isAbandoned(modified)));
    }

    boolean isAbandoned(long modified) {
        return modified <= uncommittedCutoff;
    }

    /** Returns the ids of the consumers that have yet to read a file. */
    public List<String> holders(String path) {
        return holds.stream()
                .filter(hold -> hold.files.mayContain(path))
                .map(hold -> hold.consumer.id())
                .toList();
    }
}
