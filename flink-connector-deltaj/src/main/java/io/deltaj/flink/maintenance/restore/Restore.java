package io.deltaj.flink.maintenance.restore;

import com.google.errorprone.annotations.FormatMethod;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.mark.MarkPointer;
import io.deltaj.flink.data.rewrite.PathRepair;
import io.deltaj.flink.maintenance.vacuum.StoragePool;
import io.deltaj.flink.maintenance.vacuum.VacuumCommits;
import io.deltaj.log.Clustering;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.history.History;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.log.replay.Fingerprint;
import io.deltaj.log.replay.FingerprintSet;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Commits the difference between the latest version and an earlier one. */
@Internal
public final class Restore {
    private static final int ATTEMPTS = 10;
    private static final int MAX_NAMED_FILES = 20;

    private final DeltaLog log;
    private final Snapshot target;
    private final Operation operation;

    private Restore(DeltaLog log, long version, Operation operation) {
        this.log = log;
        this.target = log.getSnapshotForVersionAsOf(version);
        this.operation = operation;
    }

    public static RestoreResult toVersion(DeltaLog log, long version) {
        return new Restore(log, version, Operation.of("RESTORE").withParameter("version", version))
                .run();
    }

    public static RestoreResult toTime(DeltaLog log, Instant time) {
        long version = log.snapshotAt(time).getVersion();
        return new Restore(
                        log,
                        version,
                        Operation.of("RESTORE").withParameter("timestamp", time.toString()))
                .run();
    }

    private RestoreResult run() {
        FeatureChecks.checkCommittable(log.getPath(), target.getProtocol(), target.getMetadata());
        try {
            return CommitRetry.run(
                    ATTEMPTS,
                    conflict ->
                            refusal("other writers keep committing")
                                    .causedBy(conflict)
                                    .remedy("Stop them, and restore again"),
                    this::restore);
        } finally {
            log.awaitMaintenance();
        }
    }

    private RestoreResult restore(CommitRetry.Attempt attempt) {
        // A rebase could miss a VACUUM START that is committed after the files were checked.
        Transaction transaction =
                Transaction.start(log).forbidRebase().preservesRowIds().addsNoNewRows();
        Snapshot current = transaction.snapshot();
        if (!current.getMetadata().id().equals(target.getMetadata().id())) {
            throw refusal("the table was recreated meanwhile")
                    .remedy("Choose a version of the new one");
        }
        History.Entry vacuum = VacuumCommits.running(current, target.getVersion()).orElse(null);
        if (vacuum != null) {
            throw refusal(
                            "the vacuum that started in version %d has not ended, and may be deleting its files",
                            vacuum.version())
                    .remedy(
                            "Wait for it or, if it has died, until %s",
                            Instant.ofEpochMilli(vacuum.timestamp()).plus(VacuumCommits.LEASE));
        }
        // Dropping row tracking discards the highest row id, so new ids would repeat restored ones.
        if (assignsRowIds(target) && !assignsRowIds(current)) {
            throw refusal(
                            "row tracking has been suspended or dropped since, so row ids could repeat")
                    .remedy(
                            "Restore a later version, or copy this one's rows with INSERT OVERWRITE");
        }
        List<AddFile> restored = onlyIn(target, current);
        List<AddFile> removed = onlyIn(current, target);
        requireStored(restored);

        long now = System.currentTimeMillis();
        List<Action> actions = new ArrayList<>();
        withLatestRowIds(restored, removed).forEach(file -> actions.add(file.withDataChange(true)));
        removed.forEach(file -> actions.add(file.remove(now, true)));
        clustering(current).ifPresent(actions::add);
        actions.addAll(MarkPointer.forget(current));
        // The protocols are merged: the commit keeps the current features and regains dropped ones.
        actions.add(target.getProtocol());
        transaction.readWholeTable();
        transaction.restoreMetadata(target.getMetadata());

        FileTotals after = target.totals();
        Operation described =
                operation
                        .withMetric("numRestoredFiles", restored.size())
                        .withMetric("restoredFilesSize", bytes(restored))
                        .withMetric("numRemovedFiles", removed.size())
                        .withMetric("removedFilesSize", bytes(removed))
                        .withMetric("numOfFilesAfterRestore", after.files())
                        .withMetric("tableSizeAfterRestore", after.bytes());
        long version = attempt.commit(transaction, actions, described);
        if (restored.stream()
                .anyMatch(file -> PathSpelling.isLostToSparkVacuum(log.root(), file))) {
            repairPaths(version);
        }
        return new RestoreResult(
                version,
                target.getVersion(),
                restored.size(),
                bytes(restored),
                removed.size(),
                bytes(removed),
                after.files(),
                after.bytes());
    }

    /** A version from before a path repair brings back paths that Spark's VACUUM would delete. */
    private void repairPaths(long version) {
        try {
            PathRepair.run(log, rows -> {});
        } catch (IOException | RuntimeException e) {
            throw TableError.of(
                            log.root(),
                            "is restored as version %d, but Spark's VACUUM would delete some of its files, and copying them to safe names failed: %s",
                            version,
                            e)
                    .causedBy(e)
                    .remedy("Run sys.optimize, which copies them");
        }
    }

    private static boolean assignsRowIds(Snapshot snapshot) {
        return FeatureChecks.assignsRowIds(snapshot.getProtocol(), snapshot.getMetadata());
    }

    /** A file that stays live with another deletion vector keeps the row ids assigned since. */
    private static List<AddFile> withLatestRowIds(List<AddFile> restored, List<AddFile> removed) {
        Map<String, AddFile> latest = new HashMap<>();
        removed.forEach(file -> latest.put(file.key().path(), file));
        return restored.stream()
                .map(
                        file -> {
                            AddFile live = latest.get(file.key().path());
                            return live == null || file.baseRowId() != null
                                    ? file
                                    : file.withRowTracking(
                                            live.baseRowId(), live.defaultRowCommitVersion());
                        })
                .toList();
    }

    private static List<AddFile> onlyIn(Snapshot one, Snapshot other) {
        FingerprintSet shared = new FingerprintSet();
        try (CloseableIterator<AddFile> files = other.scanWithoutStats()) {
            files.forEachRemaining(file -> shared.add(Fingerprint.of(file.key())));
        }
        List<AddFile> only = new ArrayList<>();
        try (CloseableIterator<AddFile> files = one.scan()) {
            files.forEachRemaining(
                    file -> {
                        if (!shared.contains(Fingerprint.of(file.key()))) {
                            only.add(file);
                        }
                    });
        }
        return only;
    }

    private void requireStored(List<AddFile> files) {
        Set<Location> needed = new LinkedHashSet<>();
        for (AddFile file : files) {
            needed.add(log.root().resolveUri(file.path()));
            DeletionVectorDescriptor vector = file.deletionVector();
            if (vector != null) {
                DeletionVectorReader.location(log.root(), vector).ifPresent(needed::add);
            }
        }
        List<String> missing;
        try (StoragePool pool = new StoragePool(log.getPath())) {
            missing =
                    pool.map(List.copyOf(needed), this::nameIfMissing).stream()
                            .flatMap(Optional::stream)
                            .sorted()
                            .toList();
        }
        if (!missing.isEmpty()) {
            int named = Math.min(missing.size(), MAX_NAMED_FILES);
            throw refusal(
                            "%d of its files were vacuumed or deleted: %s%s",
                            missing.size(),
                            String.join(", ", missing.subList(0, named)),
                            named < missing.size() ? " and more" : "")
                    .remedy("Restore a later version, or put the files back");
        }
    }

    private Optional<String> nameIfMissing(Location file) {
        try {
            return log.storage().status(file).isPresent()
                    ? Optional.empty()
                    : Optional.of(log.root().relativize(file).orElseGet(file::toString));
        } catch (IOException e) {
            throw refusal("%s cannot be checked (%s)", file, e).causedBy(e).remedy("Try again");
        }
    }

    /** Clustering is the only domain that describes the rows, so no other domain is restored. */
    private Optional<DomainMetadata> clustering(Snapshot current) {
        if (Clustering.physicalColumns(target).equals(Clustering.physicalColumns(current))) {
            return Optional.empty();
        }
        return Optional.of(
                target.domainMetadata().getOrDefault(Clustering.DOMAIN, Clustering.none()));
    }

    private static long bytes(List<AddFile> files) {
        return files.stream().mapToLong(AddFile::size).sum();
    }

    @FormatMethod
    private TableError<DeltaException> refusal(String cause, Object... args) {
        return TableError.cannot(
                "restore version " + target.getVersion() + " of", log.root(), cause, args);
    }
}
