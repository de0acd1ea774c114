package io.deltaj.flink.table.catalog;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.StoredOptions;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.flink.table.statement.CopiedPaths;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.storage.Location;

import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.Map;

/** What CREATE TABLE accepts, and its commit. */
final class CreateTableStatement {
    private CreateTableStatement() {}

    /** Returns the place of a table that is to be created. */
    static WarehouseTable locate(Warehouse warehouse, ObjectPath path) {
        String database = path.getDatabaseName();
        if (!database.equals(Warehouse.PATH_DATABASE) && !warehouse.hasDatabase(database)) {
            throw new IllegalArgumentException(
                    "The catalog at %s has no database `%s` that can hold tables. Use another, or run CREATE DATABASE."
                            .formatted(warehouse.root(), database));
        }
        WarehouseTable table = warehouse.locate(database, path.getObjectName());
        if (ResolvedName.isSuffixed(path.getObjectName())) {
            throw table.options()
                    .invalid(
                            "a name that ends in @v and a number, or in $ and a word, stands for a"
                                    + " version or a system table. Choose another name.");
        }
        return table;
    }

    /**
     * Checks a definition, but not by the rules for a new table, which an existing one may break.
     */
    static void check(WarehouseTable table, ResolvedCatalogTable given) {
        checkConnector(table, given.getOptions());
        String path = given.getOptions().get(DeltaOptions.PATH.key());
        if (path != null && !isOwnOrCopied(table, path)) {
            throw table.options()
                    .invalid(
                            ("the catalog cannot register a table at %s. Address that one as"
                                            + " delta.`path`, or declare it with CREATE TEMPORARY"
                                            + " TABLE. To copy its definition, write LIKE t"
                                            + " (EXCLUDING OPTIONS).")
                                    .formatted(Location.parse(path)));
        }
        TableConverter.check(table.options(), given);
        StoredOptions.toProperties(table.options(), given.getOptions());
    }

    /** CREATE TABLE LIKE brings along the path of the table that it copies. */
    private static boolean isOwnOrCopied(WarehouseTable table, String path) {
        return CopiedPaths.isCopied(path)
                || Location.parse(path).equals(table.options().location());
    }

    static void checkConnector(WarehouseTable table, Map<String, String> options) {
        String connector = options.get(FactoryUtil.CONNECTOR.key());
        if (connector != null && !connector.equals(SqlTable.CONNECTOR)) {
            throw table.options()
                    .invalid(
                            ("a deltaj catalog holds only Delta tables. Declare a '%s' table with"
                                            + " CREATE TEMPORARY TABLE, or in another catalog.")
                                    .formatted(connector));
        }
    }

    /** Returns false if the table exists, also when another creator was just ahead. */
    static boolean create(WarehouseTable table, ResolvedCatalogTable given) {
        DeltaLog log = table.openLog();
        Snapshot missing = log.snapshot();
        if (missing.exists()) {
            return false;
        }
        try {
            return TableFolder.createTable(
                    log, missing, TableConverter.toDelta(table.options(), given, null));
        } finally {
            log.awaitMaintenance();
        }
    }
}
