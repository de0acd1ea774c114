package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.stats.FileStats;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * How a rewritten bin replaces its inputs as they are now. The new files less {@code deleted} hold
 * exactly the live rows of {@code replaced}.
 *
 * @param deleted positions, over all outputs, of rows that have left the inputs since they were
 *     read
 */
record RewriteReplacement(RewrittenBin rewritten, List<AddFile> replaced, DeletionVector deleted) {

    /** Returns nothing if the bin can no longer be committed, or is no longer worth it. */
    static Optional<RewriteReplacement> of(
            DeltaLog log, RewrittenBin rewritten, FileTracker tracker, boolean vectorsAllowed)
            throws IOException {
        List<AddFile> inputs = rewritten.bin().files();
        List<AddFile> replaced = new ArrayList<>();
        inputs.stream().map(tracker::current).filter(Objects::nonNull).forEach(replaced::add);
        if (replaced.size() < inputs.size() && 2 * replaced.size() <= inputs.size()) {
            return Optional.empty();
        }
        DeletionVector gone = new DeletionVector();
        long first = 0;
        for (int i = 0; i < inputs.size(); i++) {
            AddFile now = tracker.current(inputs.get(i));
            long end = first + rewritten.liveRows().get(i);
            if (now == null) {
                // Whether its rows were deleted or moved to another file, our copies must not
                // count.
                for (long ordinal = first; ordinal < end; ordinal++) {
                    gone.add(ordinal);
                }
            } else if (!collectDeletions(log, inputs.get(i), now, first, end, gone)) {
                return Optional.empty();
            }
            first = end;
        }
        if (gone.isEmpty()) {
            return Optional.of(new RewriteReplacement(rewritten, replaced, gone));
        }
        String orderFile = rewritten.orderFile();
        if (!vectorsAllowed || (rewritten.sorted() && orderFile == null)) {
            return Optional.empty();
        }
        DeletionVector positions =
                orderFile == null
                        ? gone
                        : RowOrder.positions(log.storage(), log.root().child(orderFile), gone);
        return Optional.of(new RewriteReplacement(rewritten, replaced, positions));
    }

    /** Returns false if rows came back, as after RESTORE, or were given other ids. */
    private static boolean collectDeletions(
            DeltaLog log, AddFile read, AddFile now, long first, long end, DeletionVector gone) {
        if (!Objects.equals(read.baseRowId(), now.baseRowId())
                || !Objects.equals(read.defaultRowCommitVersion(), now.defaultRowCommitVersion())) {
            return false;
        }
        if (read.key().equals(now.key())) {
            return true;
        }
        DeletionVector before =
                DeletionVectorReader.read(log.storage(), log.root(), read.deletionVector());
        DeletionVector after =
                DeletionVectorReader.read(log.storage(), log.root(), now.deletionVector());
        if (!after.containsAll(before)) {
            return false;
        }
        after.removeAll(before);
        after.forEach(
                row -> {
                    long ordinal = first + row - before.countBefore(row);
                    if (ordinal < end) {
                        gone.add(ordinal);
                    }
                });
        return true;
    }

    /** Returns the inputs that are replaced, with the deletion vectors that the rewrite read. */
    Bin replacedAsRead() {
        Set<String> live = Bin.paths(replaced);
        return new Bin(
                rewritten.bin().files().stream()
                        .filter(file -> live.contains(file.key().path()))
                        .toList());
    }

    /** Returns the files to add, with their vectors. One whose rows are all gone is left out. */
    List<AddFile> outputs(DeletionVectorWriter vectors) throws IOException {
        List<AddFile> files = new ArrayList<>();
        long first = 0;
        for (NewFile output : rewritten.outputs()) {
            DeletionVector rows = new DeletionVector();
            long end = first + output.rowCount();
            for (long row = deleted.next(first);
                    row >= 0 && row < end;
                    row = deleted.next(row + 1)) {
                rows.add(row - first);
            }
            AddFile file = output.add();
            if (rows.isEmpty()) {
                files.add(file);
            } else if (rows.cardinality() < output.rowCount()) {
                files.add(
                        file.withDeletionVector(vectors.write(rows))
                                .withStats(
                                        FileStats.withWideBounds(file.stats(), output.rowCount())));
            }
            first = end;
        }
        return files;
    }
}
