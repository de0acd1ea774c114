package io.deltaj.flink.source;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Tables and commits that the source's tests share. */
final class Fixtures {
    private Fixtures() {}

    /** Creates a table of one column, {@code id}, that allows deletion vectors. */
    static Table ids(Path folder) {
        return TestTables.create(folder, "id BIGINT", TestTables.DELETION_VECTORS);
    }

    /** Creates a table of {@code id} and {@code amount} with deletion vectors. */
    static Table amounts(Path folder, boolean changeFeed) {
        return TestTables.create(
                folder,
                "id BIGINT, amount BIGINT",
                Map.of(
                        "delta.enableDeletionVectors",
                        "true",
                        "delta.enableChangeDataFeed",
                        "" + changeFeed));
    }

    /** Like {@link #amounts}, with {@code id} as its stored key. */
    static Table keyedAmounts(Path folder, boolean changeFeed) {
        return TestTables.create(
                folder,
                "id BIGINT NOT NULL, amount BIGINT",
                Map.of(
                        "delta.enableDeletionVectors",
                        "true",
                        "delta.enableChangeDataFeed",
                        "" + changeFeed,
                        StoredKey.PROPERTY,
                        """
                        {"version":1,"name":"pk","columns":[{"path":["id"],"type":"\\"long\\""}]}"""));
    }

    static DeltaSourceBuilder source(Table table) {
        return DeltaSource.builder(table.path());
    }

    static List<Row> rows(long from, long until) {
        return LongStream.range(from, until).mapToObj(id -> Row.of(id)).toList();
    }

    static List<String> texts(long from, long until) {
        return LongStream.range(from, until).mapToObj(Long::toString).toList();
    }

    static long id(Row row) {
        return (Long) row.getField(0);
    }

    /** Appends a file whose place in a snapshot's order does not depend on the clock. */
    static long append(Table table, List<Row> rows) {
        long time = table.snapshot().getVersion();
        List<AddFile> files =
                table.write(rows).stream()
                        .map(
                                f ->
                                        AddFile.of(f.path(), f.partitionValues(), f.size(), time)
                                                .withStats(f.stats()))
                        .toList();
        return table.commit("WRITE", files);
    }

    /** Returns the actions that replace all of a table's files by one with these rows. */
    static List<Action> rewrite(Table table, List<Row> rows, boolean dataChange) {
        List<Action> actions = new ArrayList<>();
        table.write(rows).forEach(file -> actions.add(file.withDataChange(dataChange)));
        table.files()
                .forEach(file -> actions.add(file.remove(System.currentTimeMillis(), dataChange)));
        return actions;
    }

    /** Writes rows to a change file in the order given, each as the change that its kind means. */
    static List<AddCdcFile> changeFile(Table table, List<Row> changes) throws IOException {
        try (ChangeWriter out =
                ChangeWriter.open(
                        table.log().storage(),
                        table.writePlan(table.rowType()),
                        WriterResources.standalone())) {
            for (RowData row : TestTables.toInternal(table.rowType(), changes)) {
                out.write(
                        row,
                        Arrays.stream(ChangeType.values())
                                .filter(change -> change.rowKind() == row.getRowKind())
                                .findFirst()
                                .orElseThrow());
            }
            return out.flush();
        }
    }

    /** Returns the offset that an error, or one of its causes, tells the user to restart from. */
    static DeltaOffset offsetIn(Throwable error) {
        Pattern option = Pattern.compile("'scan.start-offset' = '(.*?})'");
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            Matcher found = option.matcher(String.valueOf(cause.getMessage()));
            if (found.find()) {
                return DeltaOffset.fromJson(found.group(1));
            }
        }
        throw new AssertionError("The error gives no offset", error);
    }
}
