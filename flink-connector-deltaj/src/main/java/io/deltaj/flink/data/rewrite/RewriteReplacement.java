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
 * @param deleted the rows that have left the inputs, as positions counted across all outputs
 */
record RewriteReplacement(RewrittenBin rewritten, List<AddFile> replaced, DeletionVector deleted) {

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
        long first = 0;
        for (int i = 0; i < inputs.size(); i++) {
            AddFile now = tracker.current(inputs.get(i));
            long end = first + rewritten.liveRows().get(i);
            if (now == null) {
                // The file's rows were deleted or moved elsewhere: delete all copies of them.
                for (long ordinal = first; ordinal < end; ordinal++) {
                    gone.add(ordinal);
                }
            } else if (!collectDeletions(
                    new FileVersion(log, inputs.get(i)), now, first, end, gone)) {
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

    /**
     * Adds to {@code gone} the ordinals of the rows that an input lost since it was read. Returns
     * false if the input changed in any other way.
     */
    private static boolean collectDeletions(
            FileVersion read, AddFile now, long first, long end, DeletionVector gone) {
        Optional<DeletionVector> rows = read.withEntry(now).deletedSince(read);
        if (rows.isEmpty()) {
            return false;
        }
        rows.get()
                .forEach(
                        row -> {
                            long ordinal = first + row - read.deleted().countBefore(row);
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

    /** Returns the files to add, with their vectors. A file without live rows is left out. */
    List<AddFile> outputs(DeltaLog log, DeletionVectorWriter vectors) throws IOException {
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
            AddFile file =
                    new FileVersion(log, output.add())
                            .delete(rows, output.rowCount(), vectors)
                            .after();
            if (file != null) {
                files.add(file.withDataChange(false));
            }
            first = end;
        }
        return files;
    }
}
