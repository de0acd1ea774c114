package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.mark.MarkLog;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.data.merge.MergeRule;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.merge.EventBuffer;
import io.deltaj.flink.sink.upsert.merge.MarkIndex;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.flink.sink.upsert.merge.MergeResult;
import io.deltaj.flink.sink.upsert.merge.Merger;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;

import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Applies the merge rule again to a commit's stale keys, with the rows of the attempt's snapshot.
 */
final class MergeRepair implements Closeable {
    private final CommitterContext context;
    private final KeyHasher hasher;
    private final MarkLog markLog;

    /** All of the table's marks. Only a committer that has had a stale key keeps them. */
    private @Nullable MarkIndex marks;

    // These belong to the staged commit.
    private @Nullable StaleKeys stale;
    private RowSet unforeseen = new RowSet();

    MergeRepair(CommitterContext context, KeyHasher hasher) {
        this.context = context;
        this.hasher = hasher;
        this.markLog = new MarkLog(context.log());
    }

    /** Returns the rule that a commit's flushes follow, if any. */
    private Optional<MergeRule> ruleOf(PendingCommit commit) {
        List<MergeRule> rules = commit.mergeInputs().stream().map(MergeInput::rule).toList();
        // Columns that were added between two flushes are among the omitted ones of only the later.
        Set<List<Object>> kinds = new HashSet<>();
        rules.forEach(rule -> kinds.add(List.of(rule.merge(), rule.orderBy())));
        if (rules.size() < commit.flushes().size()) {
            kinds.add(List.of(Merge.REPLACE, List.of()));
        }
        if (kinds.size() > 1) {
            throw TableError.of(
                            context.log().root(),
                            "has pending changes under another 'sink.merge' or 'sink.order-by' than the job's")
                    .remedy("Restore the job with its former options, or start it without state");
        }
        if (rules.isEmpty()) {
            return Optional.empty();
        }
        MergeRule last = rules.get(rules.size() - 1);
        return Optional.of(rules.stream().anyMatch(MergeRule::keeps) ? last.keeping() : last);
    }

    Correction run(
            KeyedTable table,
            CommitAttempt attempt,
            PendingCommit commit,
            PendingCommit.Resolved resolved,
            CommittedFiles files)
            throws IOException {
        MergeRule rule = ruleOf(commit).orElse(null);
        if (rule == null) {
            return Correction.none();
        }
        MergePlan plan = new MergePlan(table, attempt.metadata(), rule);
        if (stale == null) {
            stale = new StaleKeys(commit, hasher, context.resources().temporaryDirectory());
        }
        StaleKeys keys = stale;
        keys.add(plan, resolved.surprises(), files);
        unforeseen.addAll(resolved.surprises().unforeseen());
        boolean heedsMarks = rule.isOrdered() && !rule.ignoresTable();
        if (heedsMarks) {
            markLog.read(attempt.snapshot(), list -> keys.addMarks(plan, list));
        }
        if (keys.isEmpty()) {
            return Correction.none();
        }
        try (StaleEvents events = new StaleEvents(plan, hasher, keys, context)) {
            ChangedKeys changed = events.read(commit);
            if (events.buffer().isEmpty()) {
                return Correction.none();
            }
            Function<String, AddFile> entries =
                    path -> Objects.requireNonNull(files.get(path)).entry();
            RowCollector hidden = new RowCollector();
            for (FileVersion file : commit.newFiles().values()) {
                changed.findIn(table, file, (path, row, key) -> hidden.add(path, row));
            }
            StoredRows stored =
                    rule.ignoresTable()
                            ? new StoredRows(new RowSet(), new RowSet())
                            : storedRows(
                                    table,
                                    resolved.replaced(),
                                    entries,
                                    changed,
                                    events.buffer(),
                                    keys);
            MergeResult result =
                    merge(
                            plan,
                            attempt,
                            events,
                            heedsMarks ? marksFor(plan, attempt) : null,
                            merger -> merger.run(changed, stored.all(), entries));
            // Later flushes take a row for gone if a writer replaced it. That cannot be so for a
            // row that no writer saw, or whose only flush left it undecided.
            RowSet kept = stored.all().without(result.replaced()).without(unforeseen);
            if (!commit.flushesOverlap()) {
                kept.removeAll(stored.undecided());
            }
            List<FileVersion> written =
                    result.written().files().stream()
                            .map(
                                    file ->
                                            new FileVersion(
                                                    context.log(),
                                                    table.tag().write(file, commit.range())))
                            .toList();
            return new Correction(
                    stored.all(),
                    hidden.rows(),
                    result.replaced(),
                    written,
                    result.updates(),
                    !kept.isEmpty());
        }
    }

    /** The stale keys' rows in the table, and those of them whose keys a writer left undecided. */
    private record StoredRows(RowSet all, RowSet undecided) {}

    /**
     * Finds the stale keys among the rows of all the commit's keys, and counts them in the buffer.
     */
    private static StoredRows storedRows(
            KeyedTable table,
            RowSet candidates,
            Function<String, AddFile> entries,
            ChangedKeys changed,
            EventBuffer events,
            StaleKeys stale)
            throws IOException {
        RowCollector all = new RowCollector();
        RowCollector undecided = new RowCollector();
        ChangedKeys.Visitor found =
                (path, row, key) -> {
                    all.add(path, row);
                    events.countStoredRows(key, 1);
                    if (stale.wasUndecided(events.high(key), events.low(key))) {
                        undecided.add(path, row);
                    }
                };
        for (String path : candidates.paths()) {
            table.reader()
                    .read(
                            new KeyReader.Rows(entries.apply(path), candidates.in(path)),
                            new DeletionVector(),
                            KeyReader.EVERY_KEY,
                            changed.matching(path, found));
        }
        return new StoredRows(all.rows(), undecided.rows());
    }

    private MergeResult merge(
            MergePlan plan,
            CommitAttempt attempt,
            StaleEvents events,
            @Nullable MarkIndex known,
            FunctionWithException<Merger, MergeResult, IOException> run)
            throws IOException {

        WriterResources resources = context.resources().divide(2);
        try (TableWriter output =
                        TableWriter.open(
                                context.log().storage(),
                                WritePlan.of(context.fileSettings(attempt), plan.rowType()),
                                resources);
                Merger merger =
                        new Merger(
                                plan,
                                hasher,
                                events.buffer(),
                                events,
                                known,
                                output,
                                resources.temporaryDirectory())) {
            return run.apply(merger);
        }
    }

    private MarkIndex marksFor(MergePlan plan, CommitAttempt attempt) throws IOException {
        if (marks == null || !marks.serves(plan.markScope(), HashRange.ALL)) {
            dropMarks();
            marks =
                    new MarkIndex(
                            context.log(),
                            plan.markScope(),
                            HashRange.ALL,
                            context.resources().temporaryDirectory());
        }
        MarkIndex index = marks;
        return markLog.read(attempt.snapshot(), list -> index.advance(list, List.of()));
    }

    /**
     * Adds the commit's remembered deletes to the table's.
     *
     * @param hasChanges whether the commit is made even if it has none
     */
    MarkLog.Update updateMarks(CommitAttempt attempt, PendingCommit commit, boolean hasChanges)
            throws IOException {
        List<MarkFile> added =
                commit.mergeInputs().stream()
                        .map(MergeInput::marks)
                        .filter(Objects::nonNull)
                        .toList();
        return ruleOf(commit).filter(MergeRule::isOrdered).isPresent()
                        && (hasChanges || !added.isEmpty())
                ? markLog.update(
                        attempt.snapshot(), attempt.metadata(), attempt.startsEmpty(), added)
                : MarkLog.Update.NONE;
    }

    /** Forgets the staged commit. */
    void unstage() throws IOException {
        StaleKeys dropped = stale;
        stale = null;
        unforeseen = new RowSet();
        if (dropped != null) {
            dropped.close();
        }
    }

    private void dropMarks() throws IOException {
        MarkIndex dropped = marks;
        marks = null;
        if (dropped != null) {
            dropped.close();
        }
    }

    /** Drops all that it holds. It can be used again. */
    @Override
    public void close() throws IOException {
        try {
            unstage();
        } finally {
            dropMarks();
        }
    }
}
