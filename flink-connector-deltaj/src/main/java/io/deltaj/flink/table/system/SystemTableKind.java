package io.deltaj.flink.table.system;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.options.TableRef;

import org.apache.flink.types.Row;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The system tables that describe one table, and are named by a suffix. Each column is given as its
 * name, a space and its type.
 */
enum SystemTableKind {
    HISTORY("Each retained commit, newest first", HistoryRows.COLUMNS, HistoryRows::of),
    DETAIL("Identity, size, properties and protocol", DetailRows.COLUMNS, DetailRows::of),
    FILES("Each live data file", FileRows.FILE_COLUMNS, FileRows::files),
    PARTITIONS(
            "Files, bytes and rows of each partition",
            FileRows.PARTITION_COLUMNS,
            FileRows::partitions),
    CONSUMERS(
            "Each registered reader and how far behind it is",
            MaintenanceRows.CONSUMER_COLUMNS,
            MaintenanceRows::consumers),
    SIZE(
            "Live size, stored size and what a vacuum would free",
            MaintenanceRows.SIZE_COLUMNS,
            MaintenanceRows::size),
    MAINTENANCE(
            "The last optimize and the last vacuum",
            MaintenanceRows.MAINTENANCE_COLUMNS,
            MaintenanceRows::maintenance);

    private final String description;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> columns;

    @SuppressWarnings("ImmutableEnumChecker")
    private final BiFunction<TableRef, SystemTableContent.Settings, CloseableIterator<Row>> rows;

    SystemTableKind(
            String description,
            List<String> columns,
            Function<TableRef, CloseableIterator<Row>> rows) {
        this(description, columns, (table, settings) -> rows.apply(table));
    }

    SystemTableKind(
            String description,
            List<String> columns,
            BiFunction<TableRef, SystemTableContent.Settings, CloseableIterator<Row>> rows) {
        this.description = description;
        this.columns = columns;
        this.rows = rows;
    }

    static Optional<SystemTableKind> withSuffix(String suffix) {
        return Arrays.stream(values())
                .filter(kind -> kind.suffix().equalsIgnoreCase(suffix))
                .findFirst();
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

    CloseableIterator<Row> rows(TableRef table, SystemTableContent.Settings settings) {
        return rows.apply(table, settings);
    }
}
