package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Deletes files between a VACUUM START and a VACUUM END. A restore cannot lose files to it: this
 * class sees a restore that commits before the START, and a later restore sees the START and fails.
 */
final class DeletePhase {
    private static final int BATCH = 250;
    private static final int ROUND = BATCH * StoragePool.THREADS;
    private static final int COMMIT_ATTEMPTS = 5;

    private final DeltaLog log;
    private final Retention retention;
    private final Operation start;
    private final VacuumProgress progress;
    private final List<ListedFile> deleted = new ArrayList<>();
    private final List<ListedFile> spared = new ArrayList<>();
    private long startedAt;

    DeletePhase(DeltaLog log, Retention retention, Operation start, VacuumProgress progress) {
        this.log = log;
        this.retention = retention;
        this.start = start;
        this.progress = progress;
    }

    List<ListedFile> deleted() {
        return deleted;
    }

    /**
     * Returns the files that were kept because a commit or consumer needed them after the listing.
     */
    List<ListedFile> spared() {
        return spared;
    }

    /** Returns the version of the VACUUM END commit. */
    long run(Inventory found) {
        List<ListedFile> files = found.reclaimable();
        progress.planned(files);
        try {
            commitStart(files);
            try (StoragePool pool = new StoragePool(log.getPath())) {
                deleteFiles(files, pool);
                deleteFolders(found.emptyFolders(), pool);
            }
            return commit(
                    VacuumCommits.end(start, true)
                            .withMetric("numDeletedFiles", deleted.size())
                            .withMetric("numVacuumedDirectories", found.folders()));
        } catch (RuntimeException e) {
            reportFailure(e);
            throw e;
        } finally {
            log.awaitMaintenance();
        }
    }

    private void commitStart(List<ListedFile> files) {
        startedAt = System.nanoTime();
        commit(
                start.withMetric("numFilesToDelete", files.size())
                        .withMetric("sizeOfDataToDelete", ListedFile.bytes(files)));
    }

    private void deleteFiles(List<ListedFile> files, StoragePool pool) {
        for (List<ListedFile> round : split(files, ROUND)) {
            // A START blocks restores only until its lease expires, so renew it.
            if (System.nanoTime() - startedAt > VacuumCommits.LEASE.toNanos() / 2) {
                commitStart(files);
            }
            retention.catchUp();
            List<ListedFile> toDelete = new ArrayList<>();
            round.forEach(file -> (retention.isWanted(file.path()) ? spared : toDelete).add(file));
            int perThread = Math.min(BATCH, toDelete.size() / StoragePool.THREADS + 1);
            pool.map(split(toDelete, perThread), this::deleteBatch).forEach(deleted::addAll);
        }
    }

    private List<ListedFile> deleteBatch(List<ListedFile> batch) {
        try {
            log.storage()
                    .delete(batch.stream().map(file -> log.root().child(file.path())).toList());
            progress.deleted(batch);
            return batch;
        } catch (IOException | UncheckedIOException e) {
            throw failed(e);
        }
    }

    /** Deletes the deepest folders first, since the storage skips a folder that is not empty. */
    private void deleteFolders(List<String> empty, StoragePool pool) {
        Map<Integer, Set<String>> byDepth = new TreeMap<>(Comparator.reverseOrder());
        empty.forEach(path -> addParents(path, byDepth));
        deleted.forEach(file -> addParents(file.path(), byDepth));
        byDepth.values().forEach(level -> pool.map(List.copyOf(level), this::deleteFolder));
    }

    private String deleteFolder(String folder) {
        try {
            log.storage().deleteDirectory(log.root().child(folder));
            return folder;
        } catch (IOException | UncheckedIOException e) {
            throw failed(e);
        }
    }

    private static void addParents(String path, Map<Integer, Set<String>> byDepth) {
        int depth = 0;
        for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
            byDepth.computeIfAbsent(depth++, key -> new HashSet<>()).add(path.substring(0, slash));
        }
    }

    private DeltaException failed(Exception cause) {
        return TableError.cannot("delete files of", log.root(), "%s", cause)
                .causedBy(cause)
                .remedy("No retained version is harmed; run the vacuum again");
    }

    /**
     * A failed or cancelled vacuum commits an END too, or it would block restores for the whole
     * lease. That includes a failure in the START commit, which may have been stored all the same.
     */
    private void reportFailure(RuntimeException failure) {
        boolean cancelled = Thread.interrupted();
        try {
            commit(VacuumCommits.end(start, false));
        } catch (RuntimeException e) {
            failure.addSuppressed(e);
        } finally {
            if (cancelled) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** The commit has no actions, so it can be retried after any change to the table. */
    private long commit(Operation operation) {
        return CommitRetry.run(
                COMMIT_ATTEMPTS,
                attempt -> {
                    retention.catchUp();
                    return attempt.commit(
                            Transaction.start(log, retention.snapshot()), List.of(), operation);
                });
    }

    private static <T> List<List<T>> split(List<T> items, int size) {
        List<List<T>> parts = new ArrayList<>();
        for (int from = 0; from < items.size(); from += size) {
            parts.add(items.subList(from, Math.min(items.size(), from + size)));
        }
        return parts;
    }
}
