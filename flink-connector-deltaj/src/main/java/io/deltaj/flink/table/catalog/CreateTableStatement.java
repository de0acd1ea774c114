package io.deltaj.flink.table.catalog;

import io.deltaj.common.TableError;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.table.directory.TableDirectory;
import io.deltaj.flink.table.schema.StoredOptions;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.flink.table.schema.WithClause;
import io.deltaj.flink.table.statement.CopiedPaths;
import io.deltaj.storage.Location;

import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.Map;

/** Checks a CREATE TABLE, and finds the place of its table. */
final class CreateTableStatement {
    private CreateTableStatement() {}

    /** Returns where a table would be created, and refuses a name that no table can have. */
    static TableRef locate(TableDirectory directory, ObjectPath path) {
        String database = path.getDatabaseName();
        if (!database.equals(TableDirectory.PATH_DATABASE) && !directory.hasDatabase(database)) {
            throw new IllegalArgumentException(
                    "The catalog at %s has no database `%s` that can hold tables. Use another, or run CREATE DATABASE."
                            .formatted(directory, database));
        }
        TableRef table = directory.locate(database, path.getObjectName());
        if (ResolvedName.isSuffixed(path.getObjectName())) {
            throw TableError.in(
                            table,
                            "a name that ends in @v and a number, or in $ and a word, stands for a version or a system table")
                    .as(IllegalArgumentException::new)
                    .remedy("Choose another name");
        }
        return table;
    }

    /**
     * Checks a definition, and returns the table at its final location. It leaves out the rules for
     * new tables, because under IF NOT EXISTS the table may exist and break them.
     */
    static TableRef prepare(TableDirectory directory, ObjectPath name, ResolvedCatalogTable given) {
        TableRef table = locate(directory, name);
        checkConnector(table, given.getOptions());
        String path = given.getOptions().get(DeltaOptions.PATH.key());
        // CREATE TABLE LIKE brings along the path of the table that it copies.
        if (path != null && !CopiedPaths.isCopied(path)) {
            table = directory.placeAt(table, Location.parse(path));
        }
        TableConverter.check(table, given);
        StoredOptions.toProperties(table, given.getOptions());
        return table;
    }

    static void checkConnector(TableRef table, Map<String, String> options) {
        String connector = options.get(FactoryUtil.CONNECTOR.key());
        if (connector != null && !connector.equals(WithClause.CONNECTOR)) {
            throw TableError.in(table, "a deltaj catalog holds only Delta tables")
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "Declare a '%s' table with CREATE TEMPORARY TABLE, or in another catalog",
                            connector);
        }
    }
}
