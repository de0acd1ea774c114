package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.ChangePiece;
import io.deltaj.flink.sink.upsert.hint.PieceWriter;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.Updates;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.feature.TableFeature;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Writes the change files of one flush, where its writer can tell what they will have to hold. */
final class FeedHints {
    private final WriterContext context;
    private final KeyedTable table;
    private final Snapshot snapshot;
    private final boolean expectsUpdates;
    private final Set<String> outdatedFiles;

    /**
     * @param expectsUpdates whether other writers' flushes in the same commit may need change files
     * @param outdatedFiles the files that were pending when the layout changed
     */
    FeedHints(
            WriterContext context,
            KeyedTable table,
            Snapshot snapshot,
            boolean expectsUpdates,
            Set<String> outdatedFiles) {
        this.context = context;
        this.table = table;
        this.snapshot = snapshot;
        this.expectsUpdates = expectsUpdates;
        this.outdatedFiles = outdatedFiles;
    }

    /** Under other metadata, old rows could have columns that the change files would lack. */
    boolean areWritten() {
        return snapshot.exists()
                && snapshot.getMetadata().equals(context.metadata())
                && TableFeature.CHANGE_DATA_FEED.isActive(
                        snapshot.getProtocol(), snapshot.getMetadata());
    }

    /**
     * Only the committer, which fits pending files to the table, can read the rows of outdated
     * ones.
     */
    boolean canRead(RowSet rows, Set<String> pendingFiles) {
        return outdatedFiles.stream()
                .filter(pendingFiles::contains)
                .noneMatch(rows.paths()::contains);
    }

    List<ChangePiece> write(
            RowSet replaced,
            Updates updates,
            List<FileVersion> files,
            Set<String> pendingFiles,
            Function<String, AddFile> entries)
            throws IOException {
        boolean onlyInserts =
                replaced.isEmpty() && files.stream().allMatch(file -> file.deletedCount() == 0);
        if (!areWritten() || !canRead(replaced, pendingFiles) || (onlyInserts && !expectsUpdates)) {
            return List.of();
        }
        return new PieceWriter(
                        table,
                        FileSettings.of(context.spec().options(), snapshot),
                        context.resources())
                .write(updates.classify(replaced, RowSet.liveIn(files)), entries);
    }
}
