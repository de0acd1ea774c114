package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.Tables;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A keyed table that the sink reaches through a faulty store, and other engines directly. */
abstract class UpsertFixture {
    static final String COLUMNS = "id INT, city STRING, v INT";
    static final String CHANGE_FEED = "delta.enableChangeDataFeed";

    final FaultyStorage store = new FaultyStorage();
    private final List<SinkHarness> jobs = new ArrayList<>();
    Path path;
    Table table;

    /** A row of the change feed. */
    record Change(ChangeType type, String row) {
        @Override
        public String toString() {
            return type.rowKind().shortString() + " " + row;
        }
    }

    @BeforeEach
    void placeTable(@TempDir Path folder) {
        path = folder.resolve("people");
        table = TestTables.open(path);
    }

    @AfterEach
    void stopJobs() throws Exception {
        store.heal();
        IOUtils.closeAll(jobs);
    }

    /** Creates the table, partitioned by city, with vectors and the given flags set. */
    void create(String... flags) {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        for (String flag : flags) {
            properties.put(flag, "true");
        }
        table = TestTables.create(path, COLUMNS, properties, "city");
    }

    DeltaSinkBuilder sink() {
        return sink(COLUMNS, "id");
    }

    DeltaSinkBuilder sink(String columns, String... key) {
        return DeltaSink.builder(store.path(path), TestTables.rowType(columns))
                .primaryKey(key)
                .option("sink.auto-compact", "false");
    }

    SinkHarness streaming(DeltaSinkBuilder sink) {
        jobs.add(SinkHarness.streaming(sink.build()));
        return jobs.get(jobs.size() - 1);
    }

    SinkHarness batch(DeltaSinkBuilder sink) {
        jobs.add(SinkHarness.batch(sink.build()));
        return jobs.get(jobs.size() - 1);
    }

    static RowData put(Object... values) {
        return Tables.row(values);
    }

    static RowData delete(int id) {
        return change(RowKind.DELETE, id, null, null);
    }

    static RowData change(RowKind kind, Object... values) {
        RowData row = Tables.row(values);
        row.setRowKind(kind);
        return row;
    }

    /** Returns the rows as sorted text such as {@code 1:oslo:5}. */
    List<String> rows() {
        return table.read(table.readPlan(), table.files()).stream()
                .map(UpsertFixture::text)
                .sorted()
                .toList();
    }

    static String text(RowData row) {
        return (row.isNullAt(0) ? null : row.getInt(0))
                + ":"
                + row.getString(1)
                + ":"
                + row.getInt(2);
    }

    /** Reads a version's cdc files, or else takes its removed and added rows for the changes. */
    List<Change> changes(long version) {
        List<Action> actions = table.log().readCommit(version).orElseThrow().getActions();
        boolean hasFeed = actions.stream().anyMatch(AddCdcFile.class::isInstance);
        ReadPlan plan = table.readPlan();
        List<Change> changes = new ArrayList<>();
        for (Action action : actions) {
            FileSlice slice;
            if (action instanceof AddCdcFile cdc) {
                slice = FileSlice.of(cdc);
            } else if (action instanceof AddFile add && add.dataChange() && !hasFeed) {
                slice = FileSlice.of(add);
            } else if (action instanceof RemoveFile remove && remove.dataChange() && !hasFeed) {
                slice = FileSlice.of(remove);
            } else {
                continue;
            }
            for (RowBatch batch : table.batches(plan, slice, 0)) {
                for (int i = 0; i < batch.size(); i++) {
                    changes.add(new Change(batch.changeType(i), text(batch.row(i))));
                }
            }
        }
        return changes;
    }

    List<String> lastChanges() {
        return changes(table.snapshot().getVersion()).stream().map(Change::toString).toList();
    }

    /** Lets another engine take the version that the sink is about to put. */
    void beforeNextCommit(Runnable other) {
        store.before(FaultyStorage.once(Op.PUT_IF_ABSENT, ".json", call -> other.run()));
    }

    /** Rewrites the live rows of some files, as OPTIMIZE does. */
    void optimize(List<AddFile> files) {
        List<Action> actions = new ArrayList<>();
        files.forEach(file -> actions.add(file.remove(System.currentTimeMillis(), false)));
        table.write(table.writePlan(table.rowType()), table.read(table.readPlan(), files))
                .forEach(file -> actions.add(file.withDataChange(false)));
        table.commit("OPTIMIZE", actions);
    }

    /** Brings back the files of a version, as RESTORE does. */
    void restoreTo(long version) {
        List<AddFile> then = table.log().getSnapshotForVersionAsOf(version).getAllFiles();
        List<AddFile> now = table.files();
        List<Action> actions = new ArrayList<>();
        then.stream()
                .filter(file -> now.stream().noneMatch(other -> other.key().equals(file.key())))
                .forEach(file -> actions.add(file.withDataChange(true)));
        now.stream()
                .filter(file -> then.stream().noneMatch(other -> other.key().equals(file.key())))
                .forEach(file -> actions.add(file.remove(System.currentTimeMillis(), true)));
        table.commit("RESTORE", actions);
    }
}
