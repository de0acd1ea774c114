package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.upsert.hint.Receipt;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.expr.SqlText;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one attempt at a commit does to the data files.
 *
 * @param old the table's files that lose rows
 * @param added the commit's new files, which lose the rows that a later flush supersedes
 */
record UpsertEdits(List<Edit> old, List<Edit> added) {
    /** The deletion of live rows, maybe none, from a file. */
    record Edit(FileVersion file, DeletionVector rows, FileDeletion deletion) {
        /** Returns the file as the commit leaves it, unless it has no rows left. */
        Optional<FileVersion> result() {
            return Optional.ofNullable(deletion.after())
                    .map(entry -> file.afterDeleting(rows, entry));
        }
    }

    /** Writes the deletion vectors. */
    static UpsertEdits write(
            DeltaLog log,
            RowSet replaced,
            RowSet superseded,
            CommittedFiles files,
            Collection<FileVersion> newFiles)
            throws IOException {
        List<FileVersion> touched =
                replaced.paths().stream()
                        .map(path -> Objects.requireNonNull(files.get(path)))
                        .toList();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            UpsertEdits edits =
                    new UpsertEdits(
                            delete(touched, replaced, vectors),
                            delete(newFiles, superseded, vectors));
            vectors.finish();
            return edits;
        }
    }

    private static List<Edit> delete(
            Collection<FileVersion> files, RowSet rows, DeletionVectorWriter vectors)
            throws IOException {
        List<Edit> edits = new ArrayList<>();
        for (FileVersion file : files) {
            DeletionVector own = rows.in(file.entry().key().path());
            edits.add(new Edit(file, own, file.delete(own, file.rowCount(), vectors)));
        }
        return edits;
    }

    /** Returns the deletion vectors that were written for these edits. */
    List<DeletionVectorDescriptor> vectors() {
        List<Edit> changed =
                Stream.concat(old.stream(), added.stream())
                        .filter(edit -> !edit.file().entry().equals(edit.deletion().after()))
                        .toList();
        return remaining(changed).stream()
                .map(AddFile::deletionVector)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Whether readers of the change feed may take the rows of the added files for all changes. */
    boolean onlyInserts() {
        return old.isEmpty()
                && remaining(added).stream().allMatch(file -> file.deletionVector() == null);
    }

    private static List<AddFile> remaining(List<Edit> edits) {
        return FileDeletion.remaining(edits.stream().map(Edit::deletion).toList());
    }

    boolean isEmpty() {
        return old.isEmpty() && remaining(added).isEmpty();
    }

    CommitContent toContent(
            PrimaryKey key,
            List<AddCdcFile> changeFiles,
            List<SetTransaction> marks,
            Receipt receipt) {
        List<AddFile> kept = remaining(old);
        List<AddFile> fresh = remaining(added);
        List<Action> actions = FileDeletion.actions(old.stream().map(Edit::deletion).toList());
        actions.addAll(fresh);
        actions.addAll(changeFiles);
        actions.addAll(marks);

        String predicate =
                key.columns().stream()
                        .map(column -> "target.%1$s = source.%1$s".formatted(SqlText.name(column)))
                        .collect(Collectors.joining(" AND "));
        WrittenTotals written = WrittenTotals.of(fresh);
        Operation merge =
                Operation.of("MERGE")
                        .withParameter("predicate", List.of(predicate))
                        .withMetric("numOutputRows", written.rows())
                        .withMetric(
                                "numRemovedRows",
                                old.stream().mapToLong(edit -> edit.rows().cardinality()).sum())
                        .withMetric("numTargetFilesAdded", written.files())
                        .withMetric("numTargetBytesAdded", written.bytes())
                        .withMetric("numTargetFilesRemoved", old.size() - kept.size())
                        .withMetric("numTargetDeletionVectorsAdded", kept.size())
                        .withMetric("numTargetChangeFilesAdded", changeFiles.size());
        return new CommitContent(actions, receipt.addTo(merge), false);
    }
}
