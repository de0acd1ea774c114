package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileKey;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * The actions of a rewrite's commit, with their deletion vectors in storage. They fit every version
 * at which the bins have these replacements.
 */
record RewriteDraft(
        List<RewriteReplacement> replacements,
        List<AddFile> removed,
        List<AddFile> added,
        List<MoveTag.Counts> moves) {

    static RewriteDraft write(DeltaLog log, List<RewriteReplacement> replacements)
            throws IOException {
        List<AddFile> removed = new ArrayList<>();
        List<AddFile> added = new ArrayList<>();
        List<MoveTag.Counts> moves = new ArrayList<>();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            for (RewriteReplacement replacement : replacements) {
                removed.addAll(replacement.replaced());
                List<Long> liveRows = new ArrayList<>();
                for (NewFile output : replacement.outputs(log, vectors)) {
                    added.add(output.add());
                    liveRows.add(output.rowCount() - Bin.deletedRows(output.add()));
                }
                moves.add(new MoveTag.Counts(replacement.liveRows(), liveRows));
            }
            vectors.finish();
        }
        return new RewriteDraft(replacements, removed, added, moves);
    }

    /** Whether the new files hold rows that were deleted during the rewrite. */
    boolean carriesDeletes() {
        return replacements.stream().anyMatch(replacement -> !replacement.deleted().isEmpty());
    }

    /** Adds the metrics, and the record of {@link RowMove}s unless rows were sorted. */
    Operation describe(Operation operation) {
        Operation measured = RewriteCommitter.withMetrics(operation, removed, added);
        return replacements.stream().anyMatch(replacement -> replacement.rewritten().sorted())
                ? measured
                : MoveTag.write(measured, moves, keys(added), keys(removed));
    }

    private static List<FileKey> keys(List<AddFile> files) {
        return files.stream().map(AddFile::key).toList();
    }

    List<Location> vectorFiles(Location root) {
        return added.stream()
                .map(AddFile::deletionVector)
                .filter(Objects::nonNull)
                .flatMap(vector -> DeletionVectorReader.location(root, vector).stream())
                .distinct()
                .toList();
    }
}
