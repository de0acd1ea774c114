package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.write.WritePlan;

import org.apache.flink.table.data.RowData;

/** How a statement makes the rows that it writes. */
interface WrittenRows {
    /** Plans the files for those rows. */
    WritePlan writePlan();

    /** Returns what becomes of a stored row, which starts with the table's columns. */
    RowData updated(RowData stored, RowData newValues);
}
