package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.expr.SqlText;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What one attempt at a commit does to the data files.
 *
 * @param old the table's files that lose rows
 * @param added the commit's new files, which lose the rows that a later flush supersedes
 */
record UpsertEdits(Map<IndexedFile, FileDeletion> old, Map<IndexedFile, FileDeletion> added) {

    /** Writes the deletion vectors for what the index has staged. */
    static UpsertEdits write(KeyIndex index, DeltaLog log) throws IOException {
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            Map<IndexedFile, FileDeletion> old = deleteMarked(index.touched(), vectors);
            Map<IndexedFile, FileDeletion> added = deleteMarked(index.staged(), vectors);
            vectors.finish();
            // Another writer may have deleted the same rows already.
            old.entrySet().removeIf(file -> deletedRows(file) == 0);
            return new UpsertEdits(old, added);
        }
    }

    private static Map<IndexedFile, FileDeletion> deleteMarked(
            List<IndexedFile> files, DeletionVectorWriter vectors) throws IOException {
        Map<IndexedFile, FileDeletion> deletions = new LinkedHashMap<>();
        for (IndexedFile file : files) {
            deletions.put(file, file.deleteMarked(vectors));
        }
        return deletions;
    }

    CommitContent toContent(PrimaryKey key, List<AddCdcFile> changeFiles) {
        List<AddFile> kept = FileDeletion.remaining(old.values());
        List<AddFile> fresh = FileDeletion.remaining(added.values());
        List<Action> actions = FileDeletion.actions(old.values());
        actions.addAll(fresh);
        actions.addAll(changeFiles);

        String predicate =
                key.columns().stream()
                        .map(column -> "target.%1$s = source.%1$s".formatted(SqlText.name(column)))
                        .collect(Collectors.joining(" AND "));
        long outputRows = added.entrySet().stream().mapToLong(UpsertEdits::liveRows).sum();
        long removedRows = old.entrySet().stream().mapToLong(UpsertEdits::deletedRows).sum();
        Operation merge =
                Operation.of("MERGE")
                        .withParameter("predicate", List.of(predicate))
                        .withMetric("numOutputRows", outputRows)
                        .withMetric("numRemovedRows", removedRows)
                        .withMetric("numTargetFilesAdded", fresh.size())
                        .withMetric(
                                "numTargetBytesAdded",
                                fresh.stream().mapToLong(AddFile::size).sum())
                        .withMetric("numTargetFilesRemoved", old.size() - kept.size())
                        .withMetric("numTargetDeletionVectorsAdded", kept.size())
                        .withMetric("numTargetChangeFilesAdded", changeFiles.size());
        return new CommitContent(actions, merge, false);
    }

    private static long liveRows(Map.Entry<IndexedFile, FileDeletion> file) {
        return file.getKey().liveRows(file.getValue().after());
    }

    private static long deletedRows(Map.Entry<IndexedFile, FileDeletion> file) {
        return file.getKey().liveRows(file.getValue().before()) - liveRows(file);
    }
}
