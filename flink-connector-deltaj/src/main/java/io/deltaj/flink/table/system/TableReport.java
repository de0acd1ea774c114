package io.deltaj.flink.table.system;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.table.directory.WarehouseTable;

import org.apache.flink.types.Row;

import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The system tables that follow a table's name. Each column is its name, a space and its type. */
enum TableReport {
    HISTORY("Each retained commit, newest first", HistoryRows.COLUMNS, HistoryRows::of),
    DETAIL("Identity, size, properties and protocol", DetailRows.COLUMNS, DetailRows::of),
    FILES("Each live data file", FileRows.FILE_COLUMNS, FileRows::files),
    PARTITIONS(
            "Files, bytes and rows of each partition",
            FileRows.PARTITION_COLUMNS,
            FileRows::partitions),
    CONSUMERS(
            "Each registered reader and how far behind it is",
            HealthRows.CONSUMER_COLUMNS,
            HealthRows::consumers),
    SIZE(
            "Live size, stored size and what a vacuum would free",
            HealthRows.SIZE_COLUMNS,
            HealthRows::size),
    MAINTENANCE(
            "The last optimize and the last vacuum",
            HealthRows.MAINTENANCE_COLUMNS,
            HealthRows::maintenance);

    private final String description;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> columns;

    @SuppressWarnings("ImmutableEnumChecker")
    private final BiFunction<WarehouseTable, ZoneId, CloseableIterator<Row>> rows;

    TableReport(
            String description,
            List<String> columns,
            Function<WarehouseTable, CloseableIterator<Row>> rows) {
        this(description, columns, (table, session) -> rows.apply(table));
    }

    TableReport(
            String description,
            List<String> columns,
            BiFunction<WarehouseTable, ZoneId, CloseableIterator<Row>> rows) {
        this.description = description;
        this.columns = columns;
        this.rows = rows;
    }

    static Optional<TableReport> withSuffix(String suffix) {
        return Arrays.stream(values()).filter(report -> report.suffix().equals(suffix)).findFirst();
    }

    String suffix() {
        return '$' + name().toLowerCase(Locale.ROOT);
    }

    String description() {
        return description;
    }

    List<String> columns() {
        return columns;
    }

    CloseableIterator<Row> rows(WarehouseTable table, ZoneId session) {
        return rows.apply(table, session);
    }
}
