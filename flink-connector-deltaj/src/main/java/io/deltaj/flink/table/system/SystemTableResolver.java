package io.deltaj.flink.table.system;

import io.deltaj.flink.table.directory.Warehouse;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;

import java.util.List;
import java.util.Optional;

/** Finds system tables by name. */
@Internal
public final class SystemTableResolver {
    private static final String HELP = "help";
    private static final String LAST_MAINTENANCE = "last_maintenance";
    private static final String TABLE_SIZES = "table_sizes";

    private SystemTableResolver() {}

    /** Returns the tables of the database {@code sys}. */
    public static List<String> catalogWide() {
        return List.of(HELP, LAST_MAINTENANCE, TABLE_SIZES);
    }

    public static Optional<SystemTable> find(Warehouse warehouse, ObjectPath path) {
        String name = path.getObjectName();
        if (path.getDatabaseName().equals(Warehouse.SYSTEM_DATABASE)) {
            return switch (name) {
                case HELP -> Optional.of(new SystemTable(new SystemTableContent.OfHelp(), false));
                case LAST_MAINTENANCE ->
                        Optional.of(
                                new SystemTable(
                                        new AllTablesContent(
                                                warehouse, SystemTableKind.MAINTENANCE),
                                        false));
                case TABLE_SIZES ->
                        Optional.of(
                                new SystemTable(
                                        new AllTablesContent(warehouse, SystemTableKind.SIZE),
                                        true));
                default -> Optional.empty();
            };
        }
        int dollar = name.lastIndexOf('$');
        if (dollar < 0 || name.substring(0, dollar).isBlank()) {
            return Optional.empty();
        }
        return SystemTableKind.withSuffix(name.substring(dollar))
                .flatMap(
                        kind ->
                                warehouse
                                        .find(path.getDatabaseName(), name.substring(0, dollar))
                                        .map(
                                                table ->
                                                        new SystemTable(
                                                                new SystemTableContent.OfTable(
                                                                        table, kind),
                                                                kind == SystemTableKind.SIZE)));
    }
}
