package io.deltaj.flink.sync.cdc;

import io.deltaj.common.TableError;

import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.AddColumnEvent.ColumnWithPosition;
import org.apache.flink.cdc.common.event.AlterColumnTypeEvent;
import org.apache.flink.cdc.common.event.CreateTableEvent;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.DropTableEvent;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.FlushEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypeFamily;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Catches the events that would give wrong values, by what a writer cannot know: what the source
 * really did, which only a FlushEvent says, and which tables were dropped before a restore.
 */
final class ChangeGuard extends RichMapFunction<Event, Event> implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;
    private static final String RETURNED = "deltaj.returned";

    /** For each table, the latest change that each upstream subtask has read from the source. */
    private final Map<TableId, Map<Integer, SchemaChangeEventType>> causes = new HashMap<>();

    private final Set<String> dropped = new HashSet<>();
    private transient @Nullable BroadcastState<String, Boolean> state;

    /**
     * Returns whether the row's table was dropped before. Flink CDC ignores the second CREATE
     * TABLE, so nobody knows whether the row has the old columns.
     */
    static boolean isOfReturnedTable(DataChangeEvent row) {
        return row.meta() != null && row.meta().containsKey(RETURNED);
    }

    @Override
    public Event map(Event event) {
        if (event instanceof DataChangeEvent row) {
            return !dropped.isEmpty() && dropped.contains(row.tableId().identifier())
                    ? marked(row)
                    : row;
        } else if (event instanceof FlushEvent flush) {
            for (TableId table : flush.getTableIds()) {
                causes.computeIfAbsent(table, id -> new HashMap<>())
                        .put(flush.getSourceSubTaskId(), flush.getSchemaChangeEventType());
            }
        } else if (event instanceof DropTableEvent drop) {
            dropped.add(drop.tableId().identifier());
        } else if (event instanceof CreateTableEvent create) {
            dropped.remove(create.tableId().identifier());
        } else if (event instanceof AlterColumnTypeEvent alter) {
            requireOneForm(alter);
        } else if (event instanceof AddColumnEvent add
                && !causesOf(add.tableId()).contains(SchemaChangeEventType.ADD_COLUMN)) {
            return withoutDefaults(add);
        }
        return event;
    }

    private Collection<SchemaChangeEventType> causesOf(TableId table) {
        return causes.getOrDefault(table, Map.of()).values();
    }

    /**
     * When a route merges a table of a wider type, Flink CDC tells only the subtask that read it.
     * The others go on in the old type, which looks the same. The registry outlives a task's
     * failure, so after the restart they all have the wider type.
     */
    private void requireOneForm(AlterColumnTypeEvent alter) {
        Collection<SchemaChangeEventType> latest = causesOf(alter.tableId());
        if (latest.size() > 1
                && latest.stream().allMatch(SchemaChangeEventType.CREATE_TABLE::equals)
                && alter.getTypeMapping().entrySet().stream()
                        .anyMatch(
                                column ->
                                        !sameForm(
                                                alter.getOldTypeMapping().get(column.getKey()),
                                                column.getValue()))) {
            throw TableError.in(
                            alter.tableId(),
                            "a route widened %s, and Flink CDC's other subtasks would go on sending the old type",
                            alter.getTypeMapping().keySet())
                    .remedy(
                            "Let Flink restart the job, which mends that, or merge the tables with 'sync.table-name' instead");
        }
    }

    private static boolean sameForm(@Nullable DataType old, DataType now) {
        return old != null
                && (old.nullable().equals(now.nullable())
                        || (old.is(DataTypeFamily.CHARACTER_STRING)
                                && now.is(DataTypeFamily.CHARACTER_STRING)));
    }

    /** A lenient rename or a merged table adds a column whose default no stored row ever had. */
    private static AddColumnEvent withoutDefaults(AddColumnEvent add) {
        List<ColumnWithPosition> columns = new ArrayList<>();
        for (ColumnWithPosition added : add.getAddedColumns()) {
            Column column = added.getAddColumn();
            columns.add(
                    new ColumnWithPosition(
                            Column.physicalColumn(
                                    column.getName(), column.getType(), column.getComment()),
                            added.getPosition(),
                            added.getExistedColumnName()));
        }
        return new AddColumnEvent(add.tableId(), columns);
    }

    private static DataChangeEvent marked(DataChangeEvent row) {
        return DataChangeEvent.replaceEvent(
                row.tableId(),
                Objects.requireNonNullElse(row.after(), row.before()),
                Map.of(RETURNED, ""));
    }

    /** Every subtask gets every drop, so all have the same state. */
    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        state =
                context.getOperatorStateStore()
                        .getBroadcastState(
                                new MapStateDescriptor<>(
                                        "deltaj-cdc-dropped-1", Types.STRING, Types.BOOLEAN));
        state.immutableEntries().forEach(table -> dropped.add(table.getKey()));
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        BroadcastState<String, Boolean> stored = Objects.requireNonNull(state);
        stored.clear();
        for (String table : dropped) {
            stored.put(table, true);
        }
    }
}
