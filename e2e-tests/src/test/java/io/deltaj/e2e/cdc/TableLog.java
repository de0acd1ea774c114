package io.deltaj.e2e.cdc;

import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.data.binary.BinaryStringData;
import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.AlterColumnTypeEvent;
import org.apache.flink.cdc.common.event.CreateTableEvent;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.DropColumnEvent;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.RenameColumnEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypes;
import org.apache.flink.cdc.common.utils.SchemaUtils;
import org.apache.flink.cdc.runtime.typeutils.BinaryRecordDataGenerator;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Writes down the events of one source table, with its rows in Flink CDC's binary form. */
final class TableLog {
    final TableId id;
    final List<Event> events = new ArrayList<>();
    private Schema schema;

    /** Creates a table whose first column is the key {@code id INT}. */
    TableLog(String name, Column... others) {
        this(
                name,
                Schema.newBuilder()
                        .physicalColumn("id", DataTypes.INT().notNull())
                        .primaryKey("id")
                        .build(),
                others);
    }

    TableLog(String name, Schema start, Column... others) {
        id = TableId.parse(name);
        change(
                new CreateTableEvent(
                        id,
                        start.copy(
                                Stream.concat(start.getColumns().stream(), Stream.of(others))
                                        .toList())));
    }

    static Column text(String name) {
        return Column.physicalColumn(name, DataTypes.STRING());
    }

    Schema schema() {
        return schema;
    }

    TableLog change(SchemaChangeEvent change) {
        schema = SchemaUtils.applySchemaChangeEvent(schema, change);
        events.add(change);
        return this;
    }

    TableLog add(Column column) {
        return change(
                new AddColumnEvent(id, new ArrayList<>(List.of(AddColumnEvent.last(column)))));
    }

    TableLog retype(String column, DataType type) {
        return change(new AlterColumnTypeEvent(id, new HashMap<>(Map.of(column, type))));
    }

    TableLog rename(Map<String, String> names) {
        return change(new RenameColumnEvent(id, new HashMap<>(names)));
    }

    TableLog drop(String column) {
        return change(new DropColumnEvent(id, new ArrayList<>(List.of(column))));
    }

    TableLog insert(Object... values) {
        events.add(DataChangeEvent.insertEvent(id, record(values)));
        return this;
    }

    TableLog update(Object[] before, Object... after) {
        events.add(DataChangeEvent.updateEvent(id, record(before), record(after)));
        return this;
    }

    TableLog delete(Object... values) {
        events.add(DataChangeEvent.deleteEvent(id, record(values)));
        return this;
    }

    private RecordData record(Object[] values) {
        return new BinaryRecordDataGenerator(schema.getColumnDataTypes().toArray(DataType[]::new))
                .generate(
                        Arrays.stream(values)
                                .map(
                                        value ->
                                                value instanceof String text
                                                        ? BinaryStringData.fromString(text)
                                                        : value)
                                .toArray());
    }
}
