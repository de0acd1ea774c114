package io.deltaj.flink.sync.debezium;

import static io.deltaj.testing.DebeziumRecord.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.DebeziumRecord;

import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One parser, whose events a test reads as text. */
final class ParsedEvents {
    private final DebeziumJson<DebeziumRecord> function;

    ParsedEvents() {
        this("__debezium_unavailable_value");
    }

    ParsedEvents(String placeholder) {
        function =
                DebeziumJson.of(DebeziumRecord::keyBytes, DebeziumRecord::valueBytes)
                        .withPlaceholder(placeholder);
    }

    List<SyncEvent> all(DebeziumRecord record) {
        List<SyncEvent> events = new ArrayList<>();
        function.flatMap(record, new ListCollector<>(events));
        return events;
    }

    SyncEvent.RowChange row(DebeziumRecord record) {
        List<SyncEvent> events = all(record);
        assertThat(events).singleElement().isInstanceOf(SyncEvent.RowChange.class);
        return (SyncEvent.RowChange) events.get(0);
    }

    /** Returns events such as {@code +U id=1, big=null keeping [big]}, or cause and remedy. */
    String text(DebeziumRecord record) {
        return all(record).stream().map(ParsedEvents::text).collect(Collectors.joining("; "));
    }

    /** Returns the type and the value of a row's last column, or why the row is unreadable. */
    String lastColumn(DebeziumRecord record) {
        if (all(record).get(0) instanceof SyncEvent.Unreadable bad) {
            return bad.cause();
        }
        SyncEvent.RowChange change = row(record);
        int last = change.row().getArity() - 1;
        LogicalType type = change.schema().rowType().getTypeAt(last);
        return type.asSummaryString()
                + " "
                + text(((GenericRowData) change.row()).getField(last), type);
    }

    static String text(SyncEvent event) {
        if (event instanceof SyncEvent.RowChange change) {
            return change.row().getRowKind().shortString()
                    + " "
                    + text(change.row(), change.schema().rowType())
                    + (change.unchanged().isEmpty() ? "" : " keeping " + change.unchanged());
        }
        return event instanceof SyncEvent.Unreadable bad
                ? bad.cause() + ". " + bad.remedy()
                : event.toString();
    }

    static String text(Object value, LogicalType type) {
        if (value instanceof RowData row && type instanceof RowType fields) {
            List<String> texts = new ArrayList<>();
            for (int i = 0; i < row.getArity(); i++) {
                Object field =
                        RowData.createFieldGetter(fields.getTypeAt(i), i).getFieldOrNull(row);
                texts.add(fields.getFieldNames().get(i) + "=" + text(field, fields.getTypeAt(i)));
            }
            return String.join(", ", texts);
        } else if (value instanceof GenericArrayData array) {
            return Stream.of(array.toObjectArray())
                    .map(e -> text(e, type.getChildren().get(0)))
                    .toList()
                    .toString();
        } else if (value instanceof GenericMapData map) {
            return text(map.keyArray(), new ArrayType(type.getChildren().get(0)))
                    + "->"
                    + text(map.valueArray(), new ArrayType(type.getChildren().get(1)));
        } else if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        } else if (value instanceof Integer day && type instanceof DateType) {
            return LocalDate.ofEpochDay(day).toString();
        }
        return String.valueOf(value);
    }
}
