package io.deltaj.flink.maintenance.report;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FolderWalk;
import io.deltaj.flink.maintenance.vacuum.Inventory;
import io.deltaj.flink.maintenance.vacuum.InventoryScan;
import io.deltaj.flink.maintenance.vacuum.ListedFile;
import io.deltaj.flink.maintenance.vacuum.Retention;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.storage.FileStatus;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Measures a table by the same retention rules that vacuum uses. */
@Internal
public final class SizeMeter {
    private final DeltaLog log;
    private final Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    private final Snapshot snapshot;
    private final Retention retention;
    private final Tally stored = new Tally();
    private final Tally reclaimable = new Tally();

    private SizeMeter(DeltaLog log) {
        this.log = log;
        this.snapshot = log.update();
        this.retention =
                new Retention(
                        log,
                        snapshot,
                        TableProperty.DELETED_FILE_RETENTION.get(
                                log.getPath(), snapshot.getMetadata().configuration()));
    }

    public static TableSize measure(DeltaLog log) {
        SizeMeter sizes = new SizeMeter(log);
        Inventory found = InventoryScan.of(log, sizes.retention);
        sizes.stored.add(found.files(), found.bytes());
        sizes.reclaimable.add(found.reclaimable().size(), ListedFile.bytes(found.reclaimable()));
        return sizes.report(false);
    }

    public static TableSize estimate(DeltaLog log) {
        SizeMeter sizes = new SizeMeter(log);
        new LoggedFiles(log.root(), sizes.retention, sizes.stored, sizes.reclaimable)
                .count(sizes.snapshot);
        return sizes.report(true);
    }

    private TableSize report(boolean estimated) {
        FileTotals active = snapshot.totals();
        Tally freed = mayVacuum() ? reclaimable : new Tally();
        Tally logFiles = measureLog();
        return new TableSize(
                active.bytes(),
                stored.bytes,
                freed.bytes,
                logFiles.bytes,
                active.files(),
                stored.files,
                freed.files,
                logFiles.files,
                now,
                snapshot.getVersion(),
                estimated);
    }

    private boolean mayVacuum() {
        try {
            FeatureChecks.checkCommittable(
                    log.getPath(), snapshot.getProtocol(), snapshot.getMetadata());
            return true;
        } catch (DeltaException refused) {
            return false;
        }
    }

    private Tally measureLog() {
        Tally tally = new Tally();
        try {
            new FolderWalk(log.storage(), entry -> entry.kind() == FileStatus.Kind.LINK)
                    .forEach(LogPaths.directory(log.root()), file -> tally.add(1, file.size()));
        } catch (IOException | UncheckedIOException e) {
            throw TableError.cannot("list the log of", log.root(), "%s", e)
                    .causedBy(e)
                    .remedy("Check your access to it");
        }
        return tally;
    }
}
