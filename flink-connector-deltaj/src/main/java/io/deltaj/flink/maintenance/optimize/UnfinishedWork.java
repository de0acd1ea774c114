package io.deltaj.flink.maintenance.optimize;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.RewriteCommitter;
import io.deltaj.flink.data.rewrite.RewriteCommitter.Outcome;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The files that a run still has to rewrite after losing races with other writers: inputs that it
 * could not replace, and the files into which other rewrites moved their rows. Files of new rows
 * are not among them, so a busy sink cannot keep a run going.
 */
final class UnfinishedWork {
    private final DeltaLog log;
    private final long startVersion;
    private final Set<String> lost = new HashSet<>();

    /** Files that may still store a row which was deleted before the run started. */
    private final Set<String> unpurged = new HashSet<>();

    private Snapshot snapshot;

    UnfinishedWork(DeltaLog log, Snapshot start, OptimizePlan plan) {
        this.log = log;
        this.startVersion = start.getVersion();
        this.snapshot = start;
        for (AddFile file : plan.inputs()) {
            if (Bin.deletedRows(file) > 0) {
                unpurged.add(file.key().path());
            }
        }
    }

    /**
     * Applies a round's outcome and the other commits since the last update, and returns the latest
     * snapshot.
     */
    Snapshot update(OptimizePlan plan, Outcome outcome) {
        Set<String> replaced = Bin.paths(outcome.removed());
        unpurged.removeAll(replaced);
        lost.clear();
        Set<Map<String, String>> partitions = new HashSet<>();
        for (AddFile file : plan.inputs()) {
            if (!replaced.contains(file.key().path())) {
                lost.add(file.key().path());
                partitions.add(Bin.partitionOf(file));
            }
        }
        Snapshot latest = log.update().requireTable();
        if (!latest.getMetadata().id().equals(snapshot.getMetadata().id())) {
            throw cannotFollow("was created anew");
        }
        for (long version = snapshot.getVersion() + 1; version <= latest.getVersion(); version++) {
            if (version != outcome.version().orElse(-1)) {
                read(
                        log.readCommit(version)
                                .orElseThrow(() -> cannotFollow("had its log cleaned up")),
                        partitions);
            }
        }
        snapshot = latest;
        return latest;
    }

    private void read(VersionLog commit, Set<Map<String, String>> lostPartitions) {
        try (CloseableIterator<Action> actions = commit.actions(Set.of(ActionKind.ADD))) {
            while (actions.hasNext()) {
                AddFile file = (AddFile) actions.next();
                if (file.dataChange()) {
                    continue;
                }
                if (lostPartitions.contains(Bin.partitionOf(file))) {
                    lost.add(file.key().path());
                }
                // A rewrite that read the table before a DELETE has copied the deleted row.
                if (Bin.deletedRows(file) > 0
                        && RewriteCommitter.versionRewritten(commit) < startVersion) {
                    unpurged.add(file.key().path());
                }
            }
        }
    }

    boolean isEmpty() {
        return lost.isEmpty() && unpurged.isEmpty();
    }

    boolean contains(AddFile file) {
        String path = file.key().path();
        return lost.contains(path) || unpurged.contains(path);
    }

    /** Returns the plan's inputs that may store a row which was deleted before the run started. */
    List<AddFile> unpurged(OptimizePlan plan) {
        return plan.inputs().stream().filter(file -> unpurged.contains(file.key().path())).toList();
    }

    private DeltaException cannotFollow(String what) {
        return TableError.of(
                        log.root(),
                        "%s while it was optimized, so the work may be incomplete",
                        what)
                .remedy("Optimize it again");
    }
}
