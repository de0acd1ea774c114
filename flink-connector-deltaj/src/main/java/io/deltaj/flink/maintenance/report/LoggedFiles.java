package io.deltaj.flink.maintenance.report;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.maintenance.vacuum.Retention;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.history.Timeline;
import io.deltaj.log.replay.Fingerprint;
import io.deltaj.log.replay.FingerprintSet;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Counts the stored files from the log alone: every file in the log, minus the vacuumed ones. */
final class LoggedFiles {
    /** The bytes of the length before each deletion vector, and of the checksum after it. */
    private static final int VECTOR_FRAME = 8;

    private final Location root;
    private final Retention retention;
    private final Tally stored;
    private final Tally reclaimable;
    private final FingerprintSet counted = new FingerprintSet();
    private final Map<Location, Long> vectorFileSizes = new HashMap<>();

    LoggedFiles(Location root, Retention retention, Tally stored, Tally reclaimable) {
        this.root = root;
        this.retention = retention;
        this.stored = stored;
        this.reclaimable = reclaimable;
    }

    void count(Snapshot snapshot) {
        long vacuumedUntil = LastRuns.vacuumedUntil(snapshot).orElse(Long.MIN_VALUE);
        try (CloseableIterator<AddFile> live = snapshot.scanWithoutStats()) {
            live.forEachRemaining(this::countFile);
        }
        try (CloseableIterator<RemoveFile> tombstones = snapshot.tombstones()) {
            tombstones.forEachRemaining(
                    file -> {
                        if (file.removedAfter(vacuumedUntil) || isHeld(file)) {
                            countFile(file);
                        }
                    });
        }
        Timeline timeline = new Timeline(snapshot.state());
        for (long version = timeline.lastAtOrBefore(vacuumedUntil) + 1;
                version <= snapshot.getVersion();
                version++) {
            try (CloseableIterator<Action> actions =
                    timeline.commit(version).actions(ActionKind.FILES)) {
                actions.forEachRemaining(this::countFile);
            }
        }
        vectorFileSizes.forEach(this::countFile);
    }

    private boolean isHeld(RemoveFile file) {
        return root.relativize(root.resolveUri(file.path())).filter(retention::isHeld).isPresent();
    }

    private void countFile(Action action) {
        if (action instanceof AddFile add) {
            countFile(root.resolveUri(add.path()), add.size());
            addVector(add.deletionVector());
        } else if (action instanceof RemoveFile remove) {
            countFile(root.resolveUri(remove.path()), remove.size());
            addVector(remove.deletionVector());
        } else if (action instanceof AddCdcFile change) {
            countFile(root.resolveUri(change.path()), change.size());
        }
    }

    private void addVector(@Nullable DeletionVectorDescriptor vector) {
        if (vector != null) {
            Integer offset = vector.offset();
            long end = (offset == null ? 1L : offset) + VECTOR_FRAME + vector.sizeInBytes();
            DeletionVectorReader.location(root, vector)
                    .ifPresent(file -> vectorFileSizes.merge(file, end, Math::max));
        }
    }

    private void countFile(Location file, @Nullable Long size) {
        Optional<String> path = root.relativize(file);
        if (size != null && path.isPresent() && counted.add(Fingerprint.of(path.get()))) {
            stored.add(1, size);
            if (!retention.isWanted(path.get())) {
                reclaimable.add(1, size);
            }
        }
    }
}
