package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.OrderEncoder;
import io.deltaj.flink.data.key.RoutingHash;
import io.deltaj.flink.data.mark.DeleteMark;
import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.MergeRule;
import io.deltaj.flink.data.merge.RowMerger;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.action.Metadata;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A merge rule, bound to one definition of its table. It is not thread-safe. */
@Internal
public final class MergePlan {
    final MergeRule rule;
    final RowMerger rows;

    /** Encodes the order of rows with all of the table's columns. */
    final OrderEncoder order;

    /** Reads what the rule needs of a stored row: all of it if the rule builds on it. */
    final ReadPlan stored;

    final KeyEncoder storedKey;
    final OrderEncoder storedOrder;

    private final KeyedTable table;
    private final RowType rowType;
    private final List<String> orderBy;
    private final KeyEncoder key;
    private final KeyHasher markHasher = DeleteMark.hasher();
    private final int[] columnsOfDelete;
    private final Map<List<String>, int[]> keptColumns = new HashMap<>();

    public MergePlan(KeyedTable table, Metadata metadata, MergeRule rule) {
        Location root = table.log().root();
        this.table = table;
        this.rule = rule;
        this.rows = new RowMerger(root, metadata, rule);
        this.rowType = EventFiles.rowType(metadata);
        this.orderBy = MergeRule.logicalNames(metadata, rule.orderBy());
        if (orderBy.size() < rule.orderBy().size()) {
            throw TableError.of(root, "has lost a column by which its pending changes are ordered")
                    .remedy(
                            "Bring the column back with sys.restore, or start the job without state and replay its input");
        }
        this.order = new OrderEncoder(rowType, orderBy);
        this.key = table.key().encoder(rowType);
        this.columnsOfDelete =
                IntStream.concat(
                                Arrays.stream(table.key().positionsIn(rowType)),
                                Arrays.stream(new NameIndex(rowType.getFieldNames()).of(orderBy)))
                        .distinct()
                        .toArray();
        RowType read =
                rule.buildsOnStoredRows()
                        ? rowType
                        : new RowType(
                                false,
                                Arrays.stream(columnsOfDelete)
                                        .mapToObj(rowType.getFields()::get)
                                        .toList());
        this.stored = ReadPlan.of(root, table.metadata(), read);
        this.storedKey = table.key().encoder(read);
        this.storedOrder = new OrderEncoder(read, orderBy);
    }

    public KeyedTable table() {
        return table;
    }

    public MergeRule rule() {
        return rule;
    }

    /** Returns the type of events and merged rows. */
    public RowType rowType() {
        return rowType;
    }

    /** Returns the {@link MarkFile#scope} of the deletes that this rule heeds. */
    public String markScope() {
        return rule.markScope(MergeRule.physicalNames(table.metadata(), table.key().columns()));
    }

    /** Returns the order value of the remembered delete of a row's key. */
    public byte @Nullable [] markOf(RowData row, @Nullable MarkIndex marks) {
        if (marks == null || marks.isEmpty()) {
            return null;
        }
        hashForMark(row);
        return marks.orderOf(markHasher.high(), markHasher.low());
    }

    public boolean isBelowMark(RowData put, MarkIndex marks) {
        byte[] mark = markOf(put, marks);
        return mark != null && OrderEncoder.compare(order.encode(put), mark) < 0;
    }

    public DeleteMark newMark(RowData delete, long expires) {
        hashForMark(delete);
        return new DeleteMark(
                RoutingHash.ofEncoded(key.bytes(), key.length()),
                markHasher.high(),
                markHasher.low(),
                order.encode(delete),
                expires);
    }

    private void hashForMark(RowData row) {
        key.encode(row);
        markHasher.sipHash(key.bytes(), key.length());
    }

    /** Returns a delete without the values that no rule reads, and that the table might refuse. */
    public RowData asDelete(RowData row) {
        return rows.only(columnsOfDelete, row);
    }

    /** Returns the positions of the columns with these physical names, if the table has them. */
    int[] columnsOf(List<String> kept) {
        return keptColumns.computeIfAbsent(
                kept,
                names ->
                        new NameIndex(rowType.getFieldNames())
                                .of(MergeRule.logicalNames(table.metadata(), names)));
    }

    /** Returns the positions of the columns that a put's kept ones may have been. */
    int[] formerColumns(RowData put, EventNote note) {
        int[] kept = columnsOf(note.kept());
        return Arrays.stream(columnsOf(note.former()))
                .filter(
                        column ->
                                put.isNullAt(column)
                                        && Arrays.stream(kept).noneMatch(k -> k == column))
                .toArray();
    }

    /** Whether a put needs a row for any of the table's columns. */
    boolean keeps(EventNote note) {
        return note.keeps() && columnsOf(note.kept()).length > 0;
    }

    BadRowException nothingToKeep(RowData put, EventNote note) {
        Location root = table.log().root();
        List<String> columns = MergeRule.logicalNames(table.metadata(), note.kept());
        return TableError.of(
                        root,
                        "got a change of the key %s that keeps the stored value of `%s`, but has no row to keep it from",
                        keyText(put),
                        String.join("`, `", columns))
                .as(BadRowException.of(root, BadRowException.Reason.KEY, columns.get(0)))
                .remedy(
                        "Set REPLICA IDENTITY FULL on the source table, so that its changes carry every value, or take a new snapshot of it%s",
                        put.getRowKind() == RowKind.INSERT
                                ? ". If the key was changed, the old key's delete must arrive first, so give the topic one partition"
                                : "");
    }

    BadRowException unsureWhatToKeep(RowData put, EventNote note) {
        Location root = table.log().root();
        List<String> columns = MergeRule.logicalNames(table.metadata(), note.kept());
        return TableError.of(
                        root,
                        "got a change of the key %s that keeps the stored value of `%s`, but the row has null there, and it is unknown which of `%s` had that value before a rename",
                        keyText(put),
                        String.join("`, `", columns),
                        Arrays.stream(formerColumns(put, note))
                                .mapToObj(rowType.getFieldNames()::get)
                                .collect(Collectors.joining("`, `")))
                .as(BadRowException.of(root, BadRowException.Reason.KEY, columns.get(0)))
                .remedy(
                        "Stop the job, copy the old column's values into the new one with UPDATE where that is null, and restore the job");
    }

    private String keyText(RowData row) {
        StringJoiner text = new StringJoiner(", ", "(", ")");
        for (int column : table.key().positionsIn(rowType)) {
            Object value = FlinkValues.toDelta(row, column, rowType.getTypeAt(column));
            text.add(
                    rowType.getFieldNames().get(column)
                            + " = "
                            + (value instanceof byte[] bytes
                                    ? HexFormat.of().formatHex(bytes)
                                    : value));
        }
        return text.toString();
    }

    BadRowException deleteWithoutOrder() {
        Location root = table.log().root();
        return TableError.of(
                        root,
                        "got a delete without a value in %s, so it cannot tell which puts are older",
                        orderBy)
                .as(BadRowException.of(root, BadRowException.Reason.KEY, orderBy.get(0)))
                .remedy("Give deletes the columns of 'sink.order-by'");
    }
}
