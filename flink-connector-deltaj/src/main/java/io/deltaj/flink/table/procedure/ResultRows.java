package io.deltaj.flink.table.procedure;

import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.RowUtils;

import java.util.LinkedHashMap;
import java.util.stream.IntStream;

/** Builds result rows from a list of fields, such as {@code a INT, b ARRAY<STRING>}. */
final class ResultRows {
    private ResultRows() {}

    static Row blank(String fields) {
        return new Row(positions(fields).size());
    }

    /**
     * Adds field names to a row, because Flink hands a procedure's rows to the caller unchanged.
     */
    static Row named(String fields, Row row) {
        Object[] values = IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray();
        return RowUtils.createRowWithNamedPositions(RowKind.INSERT, values, positions(fields));
    }

    @SuppressWarnings("NonApiType")
    private static LinkedHashMap<String, Integer> positions(String fields) {
        LinkedHashMap<String, Integer> positions = new LinkedHashMap<>();
        for (String field : fields.replaceAll("<[^<>]*>", "").split(", ")) {
            positions.put(field.split(" ")[0], positions.size());
        }
        return positions;
    }
}
