package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.upsert.model.Versions.Change;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.testing.TestTables.Table;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A plain map from each key to its rows, for every version, and the comparison of the table with
 * it. Whoever commits says what the version should do. Any other version must change no row.
 */
abstract class Model {
    private record Upsert(Job job, List<Edit> edits) {}

    private final Table table;
    private final Versions versions;
    private final Map<Long, Upsert> upserts = new HashMap<>();
    private final Set<Long> voidingDeletes = new HashSet<>();
    private final Map<Long, Consumer<Map<Integer, List<Entry>>>> statements = new HashMap<>();
    private final List<Map<Integer, List<Entry>>> history = new ArrayList<>(List.of(Map.of()));

    private Metadata metadata;

    Model(Shape shape, Table table) {
        this.table = table;
        this.versions = new Versions(shape, table);
    }

    /**
     * Changes the rows as a job's commit should.
     *
     * @param actual the rows that the table has after the commit
     * @return the keys whose feed may have an update that changes nothing
     */
    abstract Set<Integer> apply(
            Job job, List<Edit> edits, Map<Integer, List<Entry>> rows, List<Entry> actual);

    /** Checks that a job had no reason to commit these edits to the latest version checked. */
    abstract void unversioned(Job job, List<Edit> edits);

    void joins(Job job) {}

    /** Learns that one writer has flushed these edits. */
    void flushed(Job job, List<Edit> edits) {}

    /** Learns that a job has crashed and lost these edits. */
    void dropped(Job job, List<Edit> edits) {}

    /** Follows each version that is checked. */
    void afterVersion(boolean voidsDeletes, boolean redefines) {}

    /** Learns that a job's writers cannot tell what their pending flushes will do. */
    void doubts(Job job) {}

    /** Learns that a job flushes before its restored commits are in the table. */
    void flushesEarly(Job job) {}

    void upserted(long version, Job job, List<Edit> edits) {
        upserts.put(version, new Upsert(job, edits));
    }

    void merged(long version, List<Entry> entries) {
        statements.put(
                version, rows -> entries.forEach(entry -> rows.put(entry.key(), List.of(entry))));
    }

    void truncated(long version) {
        voidingDeletes.add(version);
        statements.put(version, Map::clear);
    }

    void appended(long version, List<Entry> entries) {
        statements.put(version, rows -> entries.forEach(entry -> add(rows, entry)));
    }

    void deleted(long version, Predicate<Integer> keys) {
        statements.put(version, rows -> rows.keySet().removeIf(keys));
    }

    void restored(long version, long earlier) {
        voidingDeletes.add(version);
        statements.put(
                version,
                rows -> {
                    rows.clear();
                    rows.putAll(history.get((int) earlier));
                });
    }

    /** Compares the versions that are new since the last call. */
    final void check() {
        checkUpTo(table.snapshot().getVersion());
    }

    final void checkUpTo(long version) {
        while (history.size() <= version) {
            checkNext(history.size());
        }
    }

    int upsertCount() {
        return upserts.size();
    }

    /** Makes the last checks, after all jobs have ended. */
    void finish() throws IOException {
        check();
    }

    /** Returns the rows of the latest version that was checked. */
    final Map<Integer, List<Entry>> latest() {
        return history.get(history.size() - 1);
    }

    private void checkNext(long version) {
        Snapshot snapshot = table.log().getSnapshotForVersionAsOf(version);
        List<Entry> actual = versions.rows(snapshot);
        Map<Integer, List<Entry>> before = latest();
        Map<Integer, List<Entry>> after = new HashMap<>(before);
        statements.getOrDefault(version, rows -> {}).accept(after);
        Upsert upsert = upserts.get(version);
        Set<Integer> rewritten =
                upsert == null ? Set.of() : apply(upsert.job(), upsert.edits(), after, actual);
        history.add(after);
        afterVersion(voidingDeletes.contains(version), !snapshot.getMetadata().equals(metadata));
        metadata = snapshot.getMetadata();

        assertSame("rows of version " + version, actual, entries(after));
        if (Boolean.parseBoolean(snapshot.getMetadata().configuration().get(People.CHANGE_FEED))) {
            List<Change> feed = new ArrayList<>(versions.changes(snapshot));
            rewritten.forEach(key -> dropIdleUpdate(feed, before.getOrDefault(key, List.of())));
            checkFeed(version, feed, before, after);
        } else {
            assertThat(table.feed(version))
                    .as("version %s", version)
                    .noneMatch(FileSlice::isChangeFile);
        }
    }

    /** A repeated put ties with its own row and wins, which may show as an update. */
    private static void dropIdleUpdate(List<Change> feed, List<Entry> rows) {
        for (Entry row : rows) {
            List<Change> update =
                    List.of(
                            new Change(ChangeType.UPDATE_PREIMAGE, row),
                            new Change(ChangeType.UPDATE_POSTIMAGE, row));
            if (feed.containsAll(update)) {
                update.forEach(feed::remove);
            }
        }
    }

    private void checkFeed(
            long version,
            List<Change> feed,
            Map<Integer, List<Entry>> before,
            Map<Integer, List<Entry>> after) {
        List<Entry> gone = minus(entries(before), entries(after));
        List<Entry> come = minus(entries(after), entries(before));
        List<Entry> retracted = entries(feed, true);
        List<Entry> added = entries(feed, false);
        String name = " in the feed of version " + version;
        if (statements.containsKey(version)) {
            // A RESTORE retracts and adds a row that it moves to another file.
            assertSame("retractions" + name, minus(retracted, added), gone);
            assertSame("additions" + name, minus(added, retracted), come);
            return;
        }
        assertSame("retractions" + name, retracted, gone);
        assertSame("additions" + name, added, come);
        assertSame(
                "types" + name,
                feed.stream()
                        .map(change -> Map.entry(change.entry().key(), change.type()))
                        .toList(),
                types(gone, come));
    }

    /** Of several rows with the key of a put, any one is updated and the others are deleted. */
    private static List<Map.Entry<Integer, ChangeType>> types(List<Entry> gone, List<Entry> come) {
        Set<Integer> unpaired = new HashSet<>(come.stream().map(Entry::key).toList());
        List<Map.Entry<Integer, ChangeType>> types = new ArrayList<>();
        for (Entry old : gone) {
            if (unpaired.remove(old.key())) {
                types.add(Map.entry(old.key(), ChangeType.UPDATE_PREIMAGE));
                types.add(Map.entry(old.key(), ChangeType.UPDATE_POSTIMAGE));
            } else {
                types.add(Map.entry(old.key(), ChangeType.DELETE));
            }
        }
        unpaired.forEach(key -> types.add(Map.entry(key, ChangeType.INSERT)));
        return types;
    }

    private static void add(Map<Integer, List<Entry>> rows, Entry entry) {
        rows.merge(
                entry.key(),
                List.of(entry),
                (old, more) -> Stream.concat(old.stream(), more.stream()).toList());
    }

    private static List<Entry> entries(Map<Integer, List<Entry>> rows) {
        return rows.values().stream().flatMap(List::stream).toList();
    }

    private static List<Entry> entries(List<Change> feed, boolean retractions) {
        return feed.stream()
                .filter(change -> change.type().isRetraction() == retractions)
                .map(Change::entry)
                .toList();
    }

    private static <T> void assertSame(String what, List<T> actual, List<T> expected) {
        List<T> missing = minus(expected, actual);
        if (!missing.isEmpty() || actual.size() != expected.size()) {
            throw new AssertionError(
                    "Wrong %s: missing %s, unexpected %s"
                            .formatted(what, missing, minus(actual, expected)));
        }
    }

    /** Takes away one element for each of the others. */
    private static <T> List<T> minus(List<T> all, List<T> others) {
        Map<T, Integer> counts = new HashMap<>();
        others.forEach(other -> counts.merge(other, 1, Integer::sum));
        List<T> left = new ArrayList<>();
        for (T element : all) {
            if (counts.merge(element, -1, Integer::sum) < 0) {
                left.add(element);
            }
        }
        return left;
    }
}
