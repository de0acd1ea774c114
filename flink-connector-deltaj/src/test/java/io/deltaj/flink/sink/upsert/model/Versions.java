package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.stats.FileStats;
import io.deltaj.testing.TestTables.Table;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads the rows and the change feed of any version, by the rules of Delta's protocol. */
final class Versions {
    /** A row of the change feed. */
    record Change(ChangeType type, Entry entry) {}

    private final Shape shape;
    private final Table table;
    private final Map<String, List<Entry>> rowsByPath = new HashMap<>();

    Versions(Shape shape, Table table) {
        this.shape = shape;
        this.table = table;
    }

    List<Entry> rows(Snapshot version) {
        List<Entry> rows = new ArrayList<>();
        for (AddFile file : version.getAllFiles()) {
            List<Entry> stored = storedRows(version, FileSlice.of(file));
            assertThat(FileStats.numRecords(file)).as(file.path()).hasValue(stored.size());
            liveRows(version, FileSlice.of(file)).forEach(row -> rows.add(stored.get(row)));
        }
        return rows;
    }

    /** Returns the rows of the change files, or without any, the rows that went and came. */
    List<Change> changes(Snapshot version) {
        List<Change> changes = new ArrayList<>();
        Map<String, FileSlice> removed = new HashMap<>();
        Map<String, FileSlice> added = new HashMap<>();
        for (FileSlice file : table.feed(version.getVersion())) {
            if (file.isChangeFile()) {
                changes.addAll(read(version, file));
            } else {
                (file.changeType().isRetraction() ? removed : added).put(file.path(), file);
            }
        }
        removed.forEach((path, file) -> addOnlyIn(version, file, added.get(path), changes));
        added.forEach((path, file) -> addOnlyIn(version, file, removed.get(path), changes));
        return changes;
    }

    private void addOnlyIn(Snapshot version, FileSlice file, FileSlice other, List<Change> to) {
        Set<Integer> rows = liveRows(version, file);
        if (other != null) {
            rows.removeAll(liveRows(version, other));
        }
        List<Entry> stored = storedRows(version, file);
        rows.forEach(row -> to.add(new Change(file.changeType(), stored.get(row))));
    }

    private Set<Integer> liveRows(Snapshot version, FileSlice file) {
        DeletionVector deleted =
                DeletionVectorReader.read(table.log().storage(), table.log().root(), file.except());
        return IntStream.range(0, storedRows(version, file).size())
                .filter(row -> !deleted.contains(row))
                .boxed()
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** A file has no values in a column that is added later, so it is read once. */
    private List<Entry> storedRows(Snapshot version, FileSlice file) {
        return rowsByPath.computeIfAbsent(
                file.path(),
                path ->
                        read(version, file.withRows(null, null)).stream()
                                .map(Change::entry)
                                .toList());
    }

    private List<Change> read(Snapshot version, FileSlice slice) {
        ReadPlan plan = ReadPlan.of(table.log().root(), version.getMetadata());

        List<Change> rows = new ArrayList<>();
        for (RowBatch batch : table.batches(plan, slice, 0)) {
            for (int i = 0; i < batch.size(); i++) {
                rows.add(
                        new Change(
                                batch.changeType(i),
                                shape.entry(batch.row(i), plan.producedType())));
            }
        }
        return rows;
    }
}
