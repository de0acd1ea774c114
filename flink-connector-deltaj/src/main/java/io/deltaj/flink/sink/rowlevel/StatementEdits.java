package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What a statement, or one writer's part of it, does to the table's files. */
final class StatementEdits {

    /** The entries, as they were read, of the files that lose rows. */
    final List<AddFile> replaced = new ArrayList<>();

    /** Those of them that stay, with their new deletion vectors. */
    final List<AddFile> marked = new ArrayList<>();

    final List<AddFile> newFiles = new ArrayList<>();
    final List<AddCdcFile> changeFiles = new ArrayList<>();
    long matchedRows;
    long copiedRows;

    WriteResult.Edited toResult() {
        return new WriteResult.Edited(
                newFiles, replaced, marked, changeFiles, matchedRows, copiedRows);
    }

    void add(WriteResult.Edited result) {
        newFiles.addAll(result.files());
        replaced.addAll(result.replaced());
        marked.addAll(result.marked());
        changeFiles.addAll(result.changeFiles());
        matchedRows += result.matchedRows();
        copiedRows += result.copiedRows();
    }

    List<Action> actions() {
        long now = System.currentTimeMillis();
        List<Action> actions = new ArrayList<>();
        replaced.forEach(file -> actions.add(file.remove(now, true)));
        actions.addAll(marked);
        actions.addAll(newFiles);
        actions.addAll(changeFiles);
        return actions;
    }

    /** Returns the metrics under Spark's names, which count a marked file as neither kind. */
    Map<String, String> metrics(boolean update) {
        Set<String> staying = marked.stream().map(AddFile::path).collect(Collectors.toSet());
        List<AddFile> removed = replaced.stream().filter(f -> !staying.contains(f.path())).toList();
        long oldVectors = vectorsOf(replaced);
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put(update ? "numUpdatedRows" : "numDeletedRows", matchedRows);
        counts.put("numCopiedRows", copiedRows);
        counts.put("numRemovedFiles", (long) removed.size());
        counts.put("numRemovedBytes", removed.stream().mapToLong(AddFile::size).sum());
        counts.put("numAddedFiles", (long) newFiles.size());
        counts.put("numAddedBytes", newFiles.stream().mapToLong(AddFile::size).sum());
        counts.put("numAddedChangeFiles", (long) changeFiles.size());
        counts.put("numDeletionVectorsAdded", (long) marked.size());
        counts.put("numDeletionVectorsRemoved", oldVectors);
        counts.put("numDeletionVectorsUpdated", oldVectors - vectorsOf(removed));
        Map<String, String> metrics = new LinkedHashMap<>();
        counts.forEach((name, count) -> metrics.put(name, count.toString()));
        return metrics;
    }

    private static long vectorsOf(List<AddFile> files) {
        return files.stream().filter(file -> file.deletionVector() != null).count();
    }
}
