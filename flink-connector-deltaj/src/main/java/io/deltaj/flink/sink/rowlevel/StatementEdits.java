package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.Operation;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a statement, or one writer's part of it, does to the table's files. */
final class StatementEdits {

    /** One for each file that loses rows. */
    final List<FileDeletion> deletions = new ArrayList<>();

    final List<AddFile> newFiles = new ArrayList<>();
    final List<AddCdcFile> changeFiles = new ArrayList<>();
    long matchedRows;
    long copiedRows;

    WriteResult.Edited toResult() {
        return new WriteResult.Edited(
                newFiles,
                deletions.stream().map(FileDeletion::before).toList(),
                FileDeletion.remaining(deletions),
                changeFiles,
                matchedRows,
                copiedRows);
    }

    void add(WriteResult.Edited result) {
        newFiles.addAll(result.files());
        Map<String, AddFile> marked = new HashMap<>();
        result.marked().forEach(file -> marked.put(file.path(), file));
        result.replaced()
                .forEach(file -> deletions.add(new FileDeletion(file, marked.get(file.path()))));
        changeFiles.addAll(result.changeFiles());
        matchedRows += result.matchedRows();
        copiedRows += result.copiedRows();
    }

    List<Action> actions() {
        List<Action> actions = FileDeletion.actions(deletions);
        actions.addAll(newFiles);
        actions.addAll(changeFiles);
        return actions;
    }

    /**
     * Adds Spark's metrics, except for the matched rows. In them, a file that gets a new vector is
     * neither added nor removed.
     */
    Operation addMetricsTo(Operation operation) {
        List<AddFile> removed =
                deletions.stream()
                        .filter(each -> each.after() == null)
                        .map(FileDeletion::before)
                        .toList();
        long oldVectors = vectorsOf(deletions.stream().map(FileDeletion::before).toList());
        return operation
                .withMetric("numCopiedRows", copiedRows)
                .withMetric("numRemovedFiles", removed.size())
                .withMetric("numRemovedBytes", removed.stream().mapToLong(AddFile::size).sum())
                .withMetric("numAddedFiles", newFiles.size())
                .withMetric("numAddedBytes", newFiles.stream().mapToLong(AddFile::size).sum())
                .withMetric("numAddedChangeFiles", changeFiles.size())
                .withMetric("numDeletionVectorsAdded", deletions.size() - removed.size())
                .withMetric("numDeletionVectorsRemoved", oldVectors)
                .withMetric("numDeletionVectorsUpdated", oldVectors - vectorsOf(removed));
    }

    private static long vectorsOf(List<AddFile> files) {
        return files.stream().filter(file -> file.deletionVector() != null).count();
    }
}
