package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.DeltaException;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.txn.Transaction;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Deletes files between a VACUUM START and a VACUUM END. A restore that commits before the START is
 * seen here, and one that comes later sees the START and is refused.
 */
final class Deletion {
    private static final int BATCH = 250;
    private static final int ROUND = BATCH * Workers.THREADS;
    private static final int COMMIT_ATTEMPTS = 5;

    private final DeltaLog log;
    private final Retention retention;
    private final Operation start;
    private final Progress progress;
    private final List<StoredFile> deleted = new ArrayList<>();
    private long startVersion = -1;
    private long startedAt;

    Deletion(DeltaLog log, Retention retention, Operation start, Progress progress) {
        this.log = log;
        this.retention = retention;
        this.start = start;
        this.progress = progress;
    }

    List<StoredFile> deleted() {
        return deleted;
    }

    /** Returns the version of the END. */
    long run(Inventory found) {
        List<StoredFile> files = found.reclaimable();
        progress.planned(files);
        try {
            announce(files);
            try {
                deleteFiles(files);
                deleteFolders(found.emptyFolders());
            } catch (RuntimeException e) {
                reportFailure(e);
                throw e;
            }
            return commit(
                    VacuumCommits.end(true)
                            .withMetric("numDeletedFiles", deleted.size())
                            .withMetric("numVacuumedDirectories", found.folders()));
        } finally {
            log.awaitMaintenance();
        }
    }

    private void announce(List<StoredFile> files) {
        startedAt = System.nanoTime();
        startVersion =
                commit(
                        start.withMetric("numFilesToDelete", files.size())
                                .withMetric("sizeOfDataToDelete", StoredFile.bytes(files)));
    }

    private void deleteFiles(List<StoredFile> files) {
        try (Workers workers = new Workers(log.getPath())) {
            for (List<StoredFile> round : split(files, ROUND)) {
                while (catchUpAndFindLapse()) {
                    announce(files);
                }
                List<StoredFile> doomed =
                        round.stream().filter(file -> !retention.isNeeded(file.path())).toList();
                int perThread = Math.min(BATCH, doomed.size() / Workers.THREADS + 1);
                workers.map(split(doomed, perThread), this::deleteBatch).forEach(deleted::addAll);
            }
        }
    }

    /** Our START stops holding off restores when it grows old, or another vacuum's END hides it. */
    private boolean catchUpAndFindLapse() {
        boolean hidden =
                retention.catchUp().stream()
                        .filter(version -> version > startVersion)
                        .anyMatch(
                                version ->
                                        VacuumCommits.END.equals(
                                                log.getCommitInfoAt(version).operation()));
        return hidden || System.nanoTime() - startedAt > VacuumCommits.LEASE.toNanos() / 2;
    }

    private List<StoredFile> deleteBatch(List<StoredFile> batch) {
        try {
            log.storage()
                    .delete(batch.stream().map(file -> log.root().child(file.path())).toList());
            progress.deleted(batch);
            return batch;
        } catch (IOException | UncheckedIOException e) {
            throw failed(e);
        }
    }

    /** The storage passes over a folder that is not empty, so the deepest go first. */
    private void deleteFolders(List<String> empty) {
        Set<String> folders = new TreeSet<>(Comparator.reverseOrder());
        empty.forEach(path -> addParents(path, folders));
        deleted.forEach(file -> addParents(file.path(), folders));
        try {
            for (String folder : folders) {
                log.storage().deleteDirectory(log.root().child(folder));
            }
        } catch (IOException | UncheckedIOException e) {
            throw failed(e);
        }
    }

    private static void addParents(String path, Set<String> folders) {
        for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
            folders.add(path.substring(0, slash));
        }
    }

    private DeltaException failed(Exception cause) {
        return new DeltaException(
                "Cannot delete files of table %s: %s. No retained version is harmed; run the vacuum again."
                        .formatted(log.getPath(), cause),
                cause);
    }

    private void reportFailure(RuntimeException failure) {
        try {
            commit(VacuumCommits.end(false));
        } catch (RuntimeException e) {
            failure.addSuppressed(e);
        }
    }

    /** The commit is empty, so it is as good after any change to the same table. */
    private long commit(Operation operation) {
        for (int attempt = 1; ; attempt++) {
            retention.catchUp();
            try {
                return Transaction.start(log, retention.snapshot())
                        .commit(List.of(), operation)
                        .getVersion();
            } catch (ConflictException e) {
                if (attempt == COMMIT_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private static <T> List<List<T>> split(List<T> items, int size) {
        List<List<T>> parts = new ArrayList<>();
        for (int from = 0; from < items.size(); from += size) {
            parts.add(items.subList(from, Math.min(items.size(), from + size)));
        }
        return parts;
    }
}
