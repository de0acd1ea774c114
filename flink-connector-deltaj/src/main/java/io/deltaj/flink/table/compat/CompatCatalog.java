package io.deltaj.flink.table.compat;

import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.SqlTable.Origin;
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
 * Flink's in-memory catalog, in which the DDL of a delta-flink 3.3 table also goes to its log. The
 * properties are kept there alone, so that a strange key at the factory can only be a misspelt
 * hint.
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
        if (!isLogged(table) || !databaseExists(path.getDatabaseName())) {
            super.createTable(path, table, ignoreIfExists);
            return;
        }
        CompatDdl logged = logged(path, table);
        boolean fromQuery = RunningStatement.isCreateAs() || RunningStatement.isReplace();
        boolean exists = tableExists(path) || logged.exists();
        if (exists && fromQuery) {
            boolean mayExist = ignoreIfExists || SqlTable.resumesFromSavepoint(session);
            if (!mayExist || RunningStatement.isReplace()) {
                throw logged.cannotReplace();
            }
            createAsTargets.remember(path, logged.withoutProperties(), Origin.ALREADY_CREATED);
        } else if (exists) {
            RunningStatement.requirePlainCreate(path);
        }
        if (!tableExists(path)) {
            logged.createOrAdopt();
        }
        super.createTable(path, logged.withoutProperties(), ignoreIfExists);
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        Optional<CatalogBaseTable> pending = createAsTargets.find(path);
        return pending.isPresent() ? pending.get() : super.getTable(path);
    }

    /** REPLACE TABLE AS drops the name first, and must be refused before the name is gone. */
    @Override
    public void dropTable(ObjectPath path, boolean ignoreIfMissing) throws TableNotExistException {
        if (RunningStatement.isReplace() && tableExists(path) && isLogged(getTable(path))) {
            throw logged(path, getTable(path)).cannotReplace();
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
        if (!tableExists(path) || !isLogged(getTable(path))) {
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
                throw new IllegalArgumentException(
                        "Table %s: a 'delta-catalog' alters only options and names. Change the columns through a catalog of 'type' = 'deltaj', and declare the table again."
                                .formatted(path));
            }
            if (key.equals(CompatOptionKeys.PATH_3) || key.equals(FactoryUtil.CONNECTOR.key())) {
                throw new IllegalArgumentException(
                        "Table %s: '%s' cannot be changed. Declare another table."
                                .formatted(path, key));
            }
        }
        CompatDdl logged = logged(path, table);
        logged.alterProperties(reset);
        super.alterTable(path, logged.withoutProperties(), ignoreIfMissing);
    }

    private CompatDdl logged(ObjectPath path, CatalogBaseTable table) {
        return new CompatDdl(path, (ResolvedCatalogTable) table, session);
    }

    private static boolean isLogged(CatalogBaseTable table) {
        return table.getTableKind() == CatalogBaseTable.TableKind.TABLE
                && CompatOptionKeys.CONNECTOR.equals(
                        table.getOptions().get(FactoryUtil.CONNECTOR.key()))
                && table.getOptions().containsKey(CompatOptionKeys.PATH_3);
    }
}
