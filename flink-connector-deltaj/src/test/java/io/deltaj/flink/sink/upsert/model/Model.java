package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.upsert.model.Versions.Change;
import io.deltaj.log.Snapshot;
import io.deltaj.testing.TestTables.Table;

import java.util.ArrayList;
import java.util.Collection;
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
final class Model {
    private final Table table;
    private final Versions versions;
    private final Map<Long, List<Edit>> upserts = new HashMap<>();
    private final Map<Long, Consumer<Map<Integer, List<Entry>>>> statements = new HashMap<>();
    private final List<Map<Integer, List<Entry>>> history = new ArrayList<>(List.of(Map.of()));

    Model(Shape shape, Table table) {
        this.table = table;
        this.versions = new Versions(shape, table);
    }

    void upserted(long version, List<Edit> edits) {
        upserts.put(version, edits);
    }

    void appended(long version, List<Entry> entries) {
        statements.put(version, rows -> entries.forEach(entry -> add(rows, entry)));
    }

    void deleted(long version, Predicate<Integer> keys) {
        statements.put(version, rows -> rows.keySet().removeIf(keys));
    }

    void restored(long version, long earlier) {
        statements.put(
                version,
                rows -> {
                    rows.clear();
                    rows.putAll(history.get((int) earlier));
                });
    }

    int upsertCount() {
        return upserts.size();
    }

    /** Compares the versions that are new since the last call. */
    void check() {
        for (long latest = table.snapshot().getVersion(); history.size() <= latest; ) {
            checkNext(history.size());
        }
    }

    /** Checks that a job had no reason to commit these edits. */
    void checkChangesNothing(List<Edit> edits) {
        check();
        Map<Integer, List<Entry>> latest = history.get(history.size() - 1);
        assertThat(lastOfEachKey(edits))
                .as("edits that were never committed")
                .noneMatch(edit -> edit.isPut() || latest.containsKey(edit.entry().key()));
    }

    private void checkNext(long version) {
        Map<Integer, List<Entry>> before = history.get((int) version - 1);
        Map<Integer, List<Entry>> after = new HashMap<>(before);
        statements.getOrDefault(version, rows -> {}).accept(after);
        for (Edit edit : upserts.getOrDefault(version, List.of())) {
            after.compute(
                    edit.entry().key(), (key, old) -> edit.isPut() ? List.of(edit.entry()) : null);
        }
        history.add(after);

        Snapshot snapshot = table.log().getSnapshotForVersionAsOf(version);
        assertSame("rows of version " + version, versions.rows(snapshot), entries(after));
        if (Boolean.parseBoolean(snapshot.getMetadata().configuration().get(People.CHANGE_FEED))) {
            checkFeed(version, versions.changes(snapshot), before, after);
        } else {
            assertThat(table.feed(version))
                    .as("version %s", version)
                    .noneMatch(FileSlice::isChangeFile);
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

    private static Collection<Edit> lastOfEachKey(List<Edit> edits) {
        Map<Integer, Edit> last = new HashMap<>();
        edits.forEach(edit -> last.put(edit.entry().key(), edit));
        return last.values();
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
