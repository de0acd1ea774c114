package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.mark.MarkList;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.sink.upsert.hint.Findings;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.merge.MarkIndex;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.dv.DeletionVector;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * The keys of one commit whose merge the committer must repeat, because a writer left them
 * undecided or did not see their present rows or deletes. A key stays stale for all later attempts.
 */
final class StaleKeys implements Closeable {
    private static final long STALE = 1;
    private static final long UNDECIDED = 2;

    private final PendingCommit commit;
    private final KeyHasher hasher;
    private final Path directory;
    private final LongHashTable keys;

    private boolean all;
    private boolean hasUndecided;

    /** The deletes that others have committed since the writers looked. */
    private @Nullable MarkIndex newMarks;

    StaleKeys(PendingCommit commit, KeyHasher hasher, Path directory) throws IOException {
        this.commit = commit;
        this.hasher = hasher;
        this.directory = directory;
        this.keys = new LongHashTable(directory);
    }

    /** Adds the keys that an attempt has found to be stale. */
    void add(MergePlan plan, Surprises surprises, CommittedFiles files) throws IOException {
        KeyedTable table = plan.table();
        if (!hasUndecided) {
            hasUndecided = true;
            KeyReader reader =
                    new KeyReader(
                            table.log(),
                            EventFiles.layoutOf(table.metadata()),
                            table.key(),
                            hasher);
            for (MergeInput input : commit.mergeInputs()) {
                for (AddCdcFile file : input.undecided()) {
                    add(reader, new KeyReader.Rows(EventFiles.asDataFile(file), null), UNDECIDED);
                }
            }
        }
        if (plan.rule().ignoresTable()) {
            // A flush loses its hint when it is rewritten, and under a partial rule its rows too.
            all |= commit.flushesOverlap() || commit.hints().size() < commit.flushes().size();
            return;
        }
        // A winner that has no values of the row that it replaces stays one when that row goes.
        boolean builds = plan.rule().buildsOnStoredRows();
        all |= surprises.unhinted() || (builds && surprises.untraced());
        if (!all) {
            RowSet rows =
                    builds ? surprises.appeared().with(surprises.vanished()) : surprises.appeared();
            for (String path : rows.paths()) {
                add(
                        table.reader(),
                        new KeyReader.Rows(
                                Objects.requireNonNull(files.get(path)).entry(), rows.in(path)),
                        STALE);
            }
        }
    }

    private void add(KeyReader reader, KeyReader.Rows rows, long reason) throws IOException {
        reader.read(
                rows,
                new DeletionVector(),
                KeyReader.EVERY_KEY,
                batch -> {
                    keys.reserve(batch.count());
                    batch.forEach(
                            keys,
                            (high, low, row) ->
                                    keys.put(high, low, Math.max(reason, keys.get(high, low))));
                });
    }

    /** Adds the keys of the deletes in a list that a writer did not know. */
    StaleKeys addMarks(MergePlan plan, MarkList list) throws IOException {
        List<MarkFile> unseen =
                list.files().stream()
                        .filter(
                                file ->
                                        commit.hinted().stream()
                                                .anyMatch(findings -> isNew(file, findings)))
                        .toList();
        if (!all && !unseen.isEmpty()) {
            if (newMarks == null) {
                newMarks =
                        new MarkIndex(
                                plan.table().log(), plan.markScope(), commit.range(), directory);
            }
            // Marks that are voided meanwhile stay here. Their keys are only merged once more.
            newMarks.advance(new MarkList(MarkList.EMPTY.since(), unseen), List.of());
        }
        return this;
    }

    private static boolean isNew(MarkFile file, Findings findings) {
        return file.version() > findings.version()
                && file.range().overlaps(findings.range())
                && !findings.pendingFlushes().contains(file.flushId());
    }

    boolean isEmpty() {
        return !all && keys.size() == 0 && (newMarks == null || newMarks.isEmpty());
    }

    /** Takes an event, whose key the hasher has just hashed. */
    boolean contains(MergePlan plan, RowData event) {
        return all
                || keys.get(hasher.high(), hasher.low()) != LongHashTable.ABSENT
                || plan.markOf(event, newMarks) != null;
    }

    boolean wasUndecided(long high, long low) {
        return keys.get(high, low) == UNDECIDED;
    }

    @Override
    public void close() throws IOException {
        try (keys) {
            if (newMarks != null) {
                newMarks.close();
            }
        }
    }
}
