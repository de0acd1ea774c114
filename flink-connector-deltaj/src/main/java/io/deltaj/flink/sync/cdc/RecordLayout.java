package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.OperationType;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Reads the records of one schema. */
final class RecordLayout {
    private final SourceTable table;
    private final Schema sent;
    private final SourceSchema stored;
    private final List<Field> fields = new ArrayList<>();

    private record Field(String name, RecordData.FieldGetter getter, CdcType type, boolean inKey) {}

    /**
     * Only the key is NOT NULL. A delete may lack the other values, and Flink CDC sends null for a
     * column that the source dropped.
     */
    RecordLayout(SourceTable table, Schema sent) {
        this.table = table;
        this.sent = sent;
        // Of a column that is there twice, the later one has the source's type.
        Map<String, Integer> positions = new LinkedHashMap<>();
        for (int i = 0; i < sent.getColumnCount(); i++) {
            positions.put(sent.getColumns().get(i).getName(), i);
        }
        PrimaryKey key = new PrimaryKey(sent.primaryKeys());
        List<RowType.RowField> columns = new ArrayList<>();
        positions.forEach(
                (name, position) -> {
                    Column column = sent.getColumns().get(position);
                    CdcType type = CdcType.of(column.getType());
                    fields.add(
                            new Field(
                                    name,
                                    FieldGetters.of(column.getType(), position),
                                    type,
                                    key.contains(name)));
                    columns.add(
                            new RowType.RowField(
                                    name,
                                    type.stored().copy(!key.contains(name)),
                                    column.getComment()));
                });
        this.stored =
                SourceSchema.of(new RowType(false, columns), key.columns())
                        .partitionedBy(
                                sent.partitionKeys().stream()
                                        .filter(positions::containsKey)
                                        .toArray(String[]::new));
    }

    Schema sent() {
        return sent;
    }

    SourceSchema stored() {
        return stored;
    }

    int arity() {
        return sent.getColumnCount();
    }

    void translate(DataChangeEvent change, List<SyncEvent> events) {
        RecordData before = change.before();
        if (change.op() == OperationType.DELETE) {
            events.add(read(RowKind.DELETE, before, null));
            return;
        }
        boolean moved = before != null && keyChanged(before, change.after());
        if (moved) {
            events.add(read(RowKind.DELETE, Objects.requireNonNull(before), null));
        }
        events.add(
                read(
                        change.op() == OperationType.INSERT || moved
                                ? RowKind.INSERT
                                : RowKind.UPDATE_AFTER,
                        change.after(),
                        before));
    }

    /** A source that does not log the old row sends nulls for it. */
    private boolean keyChanged(RecordData before, RecordData after) {
        boolean changed = false;
        for (Field field : fields) {
            if (field.inKey()) {
                Object old = field.getter().getFieldOrNull(before);
                if (old == null) {
                    return false;
                }
                Object now = field.getter().getFieldOrNull(after);
                changed |= !Objects.deepEquals(old, now) && !UnchangedValue.matches(now);
            }
        }
        return changed;
    }

    private SyncEvent read(RowKind kind, RecordData record, @Nullable RecordData before) {
        GenericRowData row = new GenericRowData(kind, fields.size());
        List<String> unchanged = new ArrayList<>(0);
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            Object value = field.getter().getFieldOrNull(record);
            if (UnchangedValue.matches(value)) {
                value = before == null ? null : field.getter().getFieldOrNull(before);
                if (value == null || UnchangedValue.matches(value)) {
                    unchanged.add(field.name());
                    continue;
                }
            }
            try {
                row.setField(i, field.type().convert(value));
            } catch (CdcType.Unstorable e) {
                if (kind != RowKind.DELETE || field.inKey()) {
                    return unreadable(record, field, e);
                }
            }
        }
        return new SyncEvent.RowChange(
                table, stored, row, kind == RowKind.DELETE ? List.of() : unchanged, null);
    }

    private SyncEvent unreadable(RecordData record, Field culprit, CdcType.Unstorable problem) {
        Map<String, String> input = new LinkedHashMap<>();
        for (Field field : fields) {
            Object value = field.getter().getFieldOrNull(record);
            if (value != null) {
                input.put(field.name(), field.type().print(value));
            }
        }
        return new SyncEvent.Unreadable(
                table,
                input,
                "column `%s` has %s".formatted(culprit.name(), problem.getMessage()),
                problem.remedy);
    }
}
