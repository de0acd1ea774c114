package io.deltaj.flink.sink.upsert.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.flink.sink.People;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Another engine, which knows neither keys nor deltaj's tags. */
final class Stranger implements Actor {
    private final Scene scene;
    private final Table table;
    private final Random random;

    Stranger(Scene scene) {
        this.scene = scene;
        this.table = scene.table;
        this.random = scene.random;
    }

    @Override
    public void step() throws IOException {
        switch (random.nextInt(13)) {
            case 0, 1, 2 -> append(repeatedKeys());
            case 3, 4, 5 -> delete();
            case 6, 7 -> optimize();
            case 8, 9 -> restore(1 + random.nextInt(6));
            case 10 -> switchChangeFeed();
            case 11 -> addColumn();
            default -> addConstraint();
        }
    }

    @Override
    public void race() throws IOException {
        step();
    }

    private List<Entry> repeatedKeys() {
        List<Entry> entries = new ArrayList<>();
        boolean hasNote = hasNote();
        for (int keys = 1 + random.nextInt(3); keys > 0; keys--) {
            int key = scene.draws.key();
            for (int rows = 1 + random.nextInt(2); rows > 0; rows--) {
                Entry entry = scene.draws.entry(key);
                entries.add(new Entry(key, entry.city(), entry.value(), hasNote ? "theirs" : null));
            }
        }
        return entries;
    }

    void append(List<Entry> entries) {
        RowType type = table.rowType();
        List<RowData> rows =
                entries.stream()
                        .<RowData>map(e -> scene.shape.row(e, type.getFieldCount()))
                        .toList();
        long version = commit("WRITE", () -> table.write(table.writePlan(type), rows));
        scene.model.appended(version, entries);
        scene.note("append %s", entries.size() < 50 ? entries : entries.size() + " rows");
    }

    private void delete() {
        int rest = random.nextInt(5);
        int from = scene.draws.key() - 20;
        Predicate<Integer> keys = key -> key % 5 == rest && key >= from && key < from + 40;
        Predicate<Row> matches =
                row -> {
                    Object[] values = IntStream.range(0, 4).mapToObj(row::getField).toArray();
                    return keys.test(scene.shape.entry(TestTables.row(values), false).key());
                };
        scene.model.deleted(commit("DELETE", () -> table.deletion(matches)), keys);
        scene.note("delete 40 keys from %s where key %% 5 = %s", from, rest);
    }

    /** Reverses the rows, so that no position can be derived from the old ones. */
    private void optimize() {
        commit(
                "OPTIMIZE",
                () -> {
                    List<AddFile> files = scene.someFiles(table.snapshot());
                    List<RowData> rows = new ArrayList<>(table.read(table.readPlan(), files));
                    Collections.reverse(rows);
                    List<Action> actions = new ArrayList<>();
                    long now = System.currentTimeMillis();
                    files.forEach(file -> actions.add(file.remove(now, false)));
                    table.write(table.writePlan(table.rowType()), rows)
                            .forEach(file -> actions.add(file.withDataChange(false)));
                    return actions;
                });
    }

    /** Undoes some of the latest versions, but never the table's first rows. */
    void restore(int versions) {
        long earlier = Math.max(2, table.snapshot().getVersion() - versions);
        long version = commit("RESTORE", () -> OtherEngine.restoration(table, earlier));
        scene.model.restored(version, earlier);
        scene.note("restore version %s", earlier);
    }

    /** Leaves the feed as the shape has it for most of the run. */
    private void switchChangeFeed() {
        boolean usual = scene.shape.changeFeed();
        if (random.nextBoolean()) {
            setChangeFeed(!usual);
        }
        if (random.nextInt(3) == 0) {
            setChangeFeed(usual);
        }
    }

    /** Gives the feed its usual setting, if it has the other. */
    void resetChangeFeed() {
        setChangeFeed(scene.shape.changeFeed());
    }

    private void setChangeFeed(boolean on) {
        String value = Boolean.toString(on);
        if (!value.equals(table.snapshot().getMetadata().configuration().get(People.CHANGE_FEED))) {
            alter("change feed " + on, now -> now.withProperty(People.CHANGE_FEED, value));
        }
    }

    private void addColumn() {
        String name = hasNote() ? "c" + table.rowType().getFieldCount() : Shape.NOTE;
        alter("add " + name, now -> now.withSchema(now.schema().add(name, PrimitiveType.STRING)));
    }

    private boolean hasNote() {
        return table.rowType().getFieldNames().contains(Shape.NOTE);
    }

    /** Makes the committers rewrite their pending files. Every row passes. */
    void addConstraint() throws IOException {
        String condition = "v > -" + (1 + random.nextInt(1_000_000));
        String property = "delta.constraints.c" + table.snapshot().getVersion();
        Snapshot now = table.snapshot();
        // A transaction of deltaj would refuse it, because nobody has checked the rows.
        String commit =
                new String(
                        ActionJson.toLine(now.getMetadata().withProperty(property, condition)),
                        UTF_8);
        long version = now.getVersion() + 1;
        try {
            table.log()
                    .storage()
                    .putIfAbsent(
                            LogPaths.commit(table.log().root(), version),
                            (commit + "\n").getBytes(UTF_8));
            scene.note("check %s is version %s", condition, version);
        } catch (FileAlreadyExistsException lost) {
            scene.note("a constraint lost a race");
        }
    }

    private void alter(String what, UnaryOperator<Metadata> change) {
        commit("ALTER TABLE", () -> List.of(change.apply(table.snapshot().getMetadata())));
        scene.note("%s", what);
    }

    /** Starts over if a compaction in the background commits first. */
    private long commit(String operation, Supplier<List<? extends Action>> actions) {
        while (true) {
            Transaction transaction = Transaction.start(table.log()).forbidRebase();
            try {
                long version =
                        transaction.commit(actions.get(), Operation.of(operation)).getVersion();
                scene.note("%s is version %s", operation, version);
                return version;
            } catch (ConflictException lost) {
                scene.note("%s lost a race", operation);
            }
        }
    }

    @Override
    public String toString() {
        return "other engine";
    }
}
