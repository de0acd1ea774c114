package io.deltaj.flink.sink.commit;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Checks the files of restored state against the table and its storage. */
final class PendingFiles {
    private PendingFiles() {}

    /**
     * Whether the table has any of the data files, live or removed. File names are unique, so that
     * proves that the committable was committed.
     */
    static boolean anyKnownTo(Snapshot snapshot, Committable committable) {
        Set<String> paths = new HashSet<>();
        committable
                .flushes()
                .forEach(flush -> flush.result().files().forEach(file -> paths.add(file.path())));
        return anyOf(snapshot.scan(), paths) || anyOf(snapshot.tombstones(), paths);
    }

    /** Throws unless all data files, deletion vectors and side files are still in storage. */
    static void requirePresent(DeltaLog log, List<Flush> flushes) throws IOException {
        Location root = log.root();
        Set<Location> needed = new LinkedHashSet<>();
        for (Flush flush : flushes) {
            for (AddFile file : flush.result().files()) {
                needed.add(root.resolveUri(file.path()));
                if (file.deletionVector() != null) {
                    DeletionVectorReader.location(root, file.deletionVector())
                            .ifPresent(needed::add);
                }
            }
            flush.result().sideFiles().forEach(path -> needed.add(root.resolveUri(path)));
        }
        List<String> missing = new ArrayList<>();
        for (Location location : needed) {
            if (log.storage().status(location).isEmpty()) {
                missing.add(root.relativize(location).orElse(location.toString()));
            }
        }
        if (!missing.isEmpty()) {
            throw RecoveryErrors.filesGone(root, missing);
        }
    }

    /**
     * Drops each hint whose change files are not all in storage. The committer writes them again.
     */
    static void dropBrokenHints(DeltaLog log, List<Flush> flushes) throws IOException {
        for (int i = 0; i < flushes.size(); i++) {
            Flush flush = flushes.get(i);
            if (flush.result() instanceof WriteResult.Upserted upserted
                    && upserted.hint() != null
                    && !allExist(log, upserted.hint().changeFiles())) {
                flushes.set(
                        i,
                        new Flush(
                                flush.layout(),
                                flush.tableVersion(),
                                upserted.withFiles(upserted.files())));
            }
        }
    }

    private static boolean allExist(DeltaLog log, List<String> uris) throws IOException {
        for (String uri : uris) {
            if (log.storage().status(log.root().resolveUri(uri)).isEmpty()) {
                return false;
            }
        }
        return true;
    }

    private static boolean anyOf(CloseableIterator<? extends FileAction> files, Set<String> paths) {
        try (files) {
            while (files.hasNext()) {
                if (paths.contains(files.next().path())) {
                    return true;
                }
            }
            return false;
        }
    }
}
