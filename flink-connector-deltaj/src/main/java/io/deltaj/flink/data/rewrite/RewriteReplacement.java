package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * How a rewritten bin replaces its inputs, given what other writers did to them since they were
 * read. The outputs, without the {@code deleted} rows, hold exactly the live rows of {@code
 * replaced}.
 *
 * @param replaced the current entries of the inputs that are still live
 * @param liveRows how many rows each of those has left
 * @param deleted the rows that have left the inputs, as positions counted across all outputs
 */
record RewriteReplacement(
        RewrittenBin rewritten,
        List<AddFile> replaced,
        List<Long> liveRows,
        DeletionVector deleted) {

    /** Returns nothing if the bin cannot be committed, or if half of its inputs are gone. */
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
        List<Long> liveRows = new ArrayList<>();
        long first = 0;
        for (int i = 0; i < inputs.size(); i++) {
            AddFile now = tracker.current(inputs.get(i));
            long copied = rewritten.liveRows().get(i);
            if (now == null) {
                // The file's rows were deleted or moved elsewhere: delete all copies of them.
                for (long ordinal = first; ordinal < first + copied; ordinal++) {
                    gone.add(ordinal);
                }
            } else {
                FileVersion read = new FileVersion(log, inputs.get(i));
                Optional<DeletionVector> lost = read.withEntry(now).deletedSince(read);
                if (lost.isEmpty()) {
                    return Optional.empty();
                }
                liveRows.add(copied - addOrdinals(lost.get(), read, first, copied, gone));
            }
            first += copied;
        }
        if (gone.isEmpty()) {
            return Optional.of(new RewriteReplacement(rewritten, replaced, liveRows, gone));
        }
        String orderFile = rewritten.orderFile();
        if (!vectorsAllowed || (rewritten.sorted() && orderFile == null)) {
            return Optional.empty();
        }
        DeletionVector positions =
                orderFile == null
                        ? gone
                        : RowOrder.positions(log.storage(), log.root().child(orderFile), gone);
        return Optional.of(new RewriteReplacement(rewritten, replaced, liveRows, positions));
    }

    /**
     * Adds to {@code gone} the ordinals of rows that were copied from an input, and counts them.
     */
    private static long addOrdinals(
            DeletionVector rows, FileVersion read, long first, long copied, DeletionVector gone) {
        if (rows.isEmpty()) {
            return 0;
        }
        LiveRanks ranks = new LiveRanks(read.deleted(), copied);
        long before = gone.cardinality();
        rows.forEach(
                row -> {
                    long rank = ranks.rankOf(row);
                    if (rank >= 0) {
                        gone.add(first + rank);
                    }
                });
        return gone.cardinality() - before;
    }

    /** Returns the inputs that are replaced, with the deletion vectors that the rewrite read. */
    Bin replacedAsRead() {
        Set<String> live = Bin.paths(replaced);
        return new Bin(
                rewritten.bin().files().stream()
                        .filter(file -> live.contains(file.key().path()))
                        .toList());
    }

    /** Returns the files to add, with their vectors. A file without live rows is left out. */
    List<NewFile> outputs(DeltaLog log, DeletionVectorWriter vectors) throws IOException {
        List<NewFile> files = new ArrayList<>();
        long first = 0;
        for (NewFile output : rewritten.outputs()) {
            DeletionVector rows = new DeletionVector();
            long end = first + output.rowCount();
            for (long row = deleted.next(first);
                    row >= 0 && row < end;
                    row = deleted.next(row + 1)) {
                rows.add(row - first);
            }
            AddFile file =
                    new FileVersion(log, output.add())
                            .delete(rows, output.rowCount(), vectors)
                            .after();
            if (file != null) {
                files.add(new NewFile(file.withDataChange(false), output.rowCount()));
            }
            first = end;
        }
        return files;
    }
}
