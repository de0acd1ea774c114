package io.deltaj.flink.table.compat;

import io.deltaj.common.TableError;
import io.deltaj.flink.table.schema.SqlSession;
import io.deltaj.flink.table.schema.TableOrigin;
import io.deltaj.flink.table.statement.CreateAsTargets;
import io.deltaj.flink.table.statement.RunningStatement;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Flink's in-memory catalog, which also applies the DDL of a delta-flink 3.3 table to the table's
 * log. Table properties are kept only in the log, so an unknown key that reaches the factory can
 * only be a misspelt hint.
 */
final class CompatCatalog extends GenericInMemoryCatalog {
    private final CreateAsTargets createAsTargets = new CreateAsTargets();
    private final ReadableConfig session;

    CompatCatalog(String name, String defaultDatabase, ReadableConfig session) {
        super(name, defaultDatabase);
        this.session = session;
    }

    @Override
    public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists)
            throws TableAlreadyExistException, DatabaseNotExistException {
        createAsTargets.forget();
        if (!isDeltaTable(table) || !databaseExists(path.getDatabaseName())) {
            super.createTable(path, table, ignoreIfExists);
            return;
        }
        CompatDdl ddl = ddl(path, table);
        boolean fromQuery = RunningStatement.isCreateAs() || RunningStatement.isReplace();
        boolean exists = tableExists(path) || ddl.exists();
        if (exists && fromQuery) {
            boolean mayExist = ignoreIfExists || SqlSession.resumesFromSavepoint(session);
            if (!mayExist || RunningStatement.isReplace()) {
                throw ddl.alreadyExists();
            }
            createAsTargets.remember(path, ddl.withoutProperties(), TableOrigin.ALREADY_CREATED);
        } else if (exists) {
            RunningStatement.requirePlainCreate(path);
        }
        if (!tableExists(path)) {
            ddl.createOrReconcile();
        }
        super.createTable(path, ddl.withoutProperties(), ignoreIfExists);
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        Optional<CatalogBaseTable> pending = createAsTargets.find(path);
        return pending.isPresent() ? pending.get() : super.getTable(path);
    }

    /** REPLACE TABLE AS drops the name first, and must be refused before the name is gone. */
    @Override
    public void dropTable(ObjectPath path, boolean ignoreIfMissing) throws TableNotExistException {
        if (RunningStatement.isReplace() && tableExists(path) && isDeltaTable(getTable(path))) {
            throw ddl(path, getTable(path)).alreadyExists();
        }
        super.dropTable(path, ignoreIfMissing);
    }

    @Override
    public void alterTable(
            ObjectPath path,
            CatalogBaseTable table,
            List<TableChange> changes,
            boolean ignoreIfMissing)
            throws TableNotExistException {
        if (!tableExists(path) || !isDeltaTable(getTable(path))) {
            super.alterTable(path, table, ignoreIfMissing);
            return;
        }
        List<String> reset = new ArrayList<>();
        for (TableChange change : changes) {
            String key;
            if (change instanceof TableChange.SetOption option) {
                key = option.getKey();
            } else if (change instanceof TableChange.ResetOption option) {
                key = option.getKey();
                reset.add(key);
            } else {
                throw TableError.in(path, "a 'delta-catalog' alters only options and names")
                        .as(IllegalArgumentException::new)
                        .remedy(
                                "Change the columns through a catalog of 'type' = 'deltaj', and declare the table again");
            }
            if (key.equals(CompatOptionKeys.PATH_3) || key.equals(FactoryUtil.CONNECTOR.key())) {
                throw TableError.in(path, "'%s' cannot be changed", key)
                        .as(IllegalArgumentException::new)
                        .remedy("Declare another table");
            }
        }
        CompatDdl ddl = ddl(path, table);
        ddl.alterProperties(reset);
        super.alterTable(path, ddl.withoutProperties(), ignoreIfMissing);
    }

    private CompatDdl ddl(ObjectPath path, CatalogBaseTable table) {
        return new CompatDdl(path, (ResolvedCatalogTable) table, session);
    }

    private static boolean isDeltaTable(CatalogBaseTable table) {
        return table.getTableKind() == CatalogBaseTable.TableKind.TABLE
                && CompatOptionKeys.CONNECTOR.equals(
                        table.getOptions().get(FactoryUtil.CONNECTOR.key()))
                && table.getOptions().containsKey(CompatOptionKeys.PATH_3);
    }
}
