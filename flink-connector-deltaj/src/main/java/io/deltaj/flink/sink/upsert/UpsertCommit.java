package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.json.Json;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One attempt's changes to the data files.
 *
 * @param old the table's files that lose rows
 */
record UpsertCommit(List<FileChange> old, List<FileChange> added) {

    /** Writes the deletion vectors for what the index has staged. */
    static UpsertCommit write(TableIndex index, DeltaLog log) throws IOException {
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            List<FileChange> old = changes(index.touched(), vectors);
            List<FileChange> added = changes(index.staged(), vectors);
            vectors.finish();
            // Another writer may have deleted the same rows already.
            old.removeIf(change -> change.deletedRows() == 0);
            return new UpsertCommit(old, added);
        }
    }

    private static List<FileChange> changes(List<IndexedFile> files, DeletionVectorWriter vectors)
            throws IOException {
        List<FileChange> changes = new ArrayList<>();
        for (IndexedFile file : files) {
            changes.add(FileChange.of(file, vectors));
        }
        return changes;
    }

    List<FileChange> all() {
        return Stream.concat(old.stream(), added.stream()).toList();
    }

    CommitContent toChanges(List<String> key, List<AddCdcFile> changeFiles) {
        long now = System.currentTimeMillis();
        List<AddFile> kept = survivors(old);
        List<AddFile> fresh = survivors(added);
        List<Action> actions = new ArrayList<>();
        old.forEach(change -> actions.add(change.before().remove(now, true)));
        actions.addAll(kept);
        actions.addAll(fresh);
        actions.addAll(changeFiles);

        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put("numOutputRows", added.stream().mapToLong(FileChange::liveRows).sum());
        counts.put("numRemovedRows", old.stream().mapToLong(FileChange::deletedRows).sum());
        counts.put("numTargetFilesAdded", (long) fresh.size());
        counts.put("numTargetBytesAdded", fresh.stream().mapToLong(AddFile::size).sum());
        counts.put("numTargetFilesRemoved", (long) old.size() - kept.size());
        counts.put("numTargetDeletionVectorsAdded", (long) kept.size());
        counts.put("numTargetChangeFilesAdded", (long) changeFiles.size());
        Map<String, String> metrics = new LinkedHashMap<>();
        counts.forEach((name, count) -> metrics.put(name, count.toString()));
        String predicate =
                key.stream()
                        .map(column -> "target.%1$s = source.%1$s".formatted(SqlText.name(column)))
                        .collect(Collectors.joining(" AND "));
        return new CommitContent(
                actions,
                "MERGE",
                Map.of("predicate", Json.write(List.of(predicate))),
                metrics,
                false);
    }

    private static List<AddFile> survivors(List<FileChange> changes) {
        return changes.stream().map(FileChange::after).filter(Objects::nonNull).toList();
    }
}
