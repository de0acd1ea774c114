package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.CommitAttempt;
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

    /** A MERGE's numbers of rows, by the name of their metric. */
    final Map<String, Long> counts = new HashMap<>();

    long matchedRows;
    long copiedRows;

    WriteResult.Edited toResult() {
        return new WriteResult.Edited(
                newFiles,
                deletions.stream().map(FileDeletion::before).toList(),
                FileDeletion.remaining(deletions),
                changeFiles,
                matchedRows,
                copiedRows,
                counts);
    }

    static StatementEdits of(CommitAttempt attempt) {
        StatementEdits changes = new StatementEdits();
        attempt.results().forEach(result -> changes.add((WriteResult.Edited) result));
        return changes;
    }

    private void add(WriteResult.Edited result) {
        newFiles.addAll(result.files());
        Map<String, AddFile> marked = new HashMap<>();
        result.marked().forEach(file -> marked.put(file.path(), file));
        result.replaced()
                .forEach(file -> deletions.add(new FileDeletion(file, marked.get(file.path()))));
        changeFiles.addAll(result.changeFiles());
        matchedRows += result.matchedRows();
        copiedRows += result.copiedRows();
        result.counts().forEach((metric, rows) -> counts.merge(metric, rows, Long::sum));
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

    /** Adds the same metrics under the names that Spark gives them for a MERGE. */
    Operation addMergeMetricsTo(Operation operation) {
        Map<String, String> plain = addMetricsTo(Operation.of(operation.name())).metrics();
        Operation described = operation;
        for (Map.Entry<String, String> metric : plain.entrySet()) {
            String name = metric.getKey().replaceFirst("num(Added|Removed|Copied)(.+)", "num$2$1");
            described =
                    described.withMetric(
                            name.replace("num", "numTarget"), Long.parseLong(metric.getValue()));
        }
        return described;
    }

    private static long vectorsOf(List<AddFile> files) {
        return files.stream().filter(file -> file.deletionVector() != null).count();
    }
}
