package io.deltaj.flink.table.catalog;

import io.deltaj.common.TableError;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.table.directory.RejectsName;
import io.deltaj.flink.table.directory.TableDirectory;
import io.deltaj.flink.table.procedure.ProcedureRegistry;
import io.deltaj.flink.table.schema.CatalogTableWithOrigin;
import io.deltaj.flink.table.schema.SqlSession;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.flink.table.schema.TableOrigin;
import io.deltaj.flink.table.schema.WithClause;
import io.deltaj.flink.table.sink.RejectedRowsSink;
import io.deltaj.flink.table.statement.CopiedPaths;
import io.deltaj.flink.table.statement.CreateAsTargets;
import io.deltaj.flink.table.statement.RunningStatement;
import io.deltaj.flink.table.statement.TimeTravelScans;
import io.deltaj.flink.table.system.SystemTable;
import io.deltaj.log.Snapshot;
import io.deltaj.storage.Location;
import io.deltaj.storage.StorageSettings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionImpl;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionSpecInvalidException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.procedures.Procedure;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Flink's view of a {@link TableDirectory}. It caches nothing, because other engines change the
 * same tables.
 */
@Internal
public final class DeltaCatalog extends TablesOnlyCatalog {
    private final CreateAsTargets createAsTargets = new CreateAsTargets();
    private final TableDirectory configured;
    private final String defaultDatabase;
    private final ReadableConfig session;

    public DeltaCatalog(
            String name,
            TableDirectory configured,
            String defaultDatabase,
            ReadableConfig session) {
        super(name);
        this.configured = configured;
        this.defaultDatabase = defaultDatabase;
        this.session = session;
    }

    /**
     * Adds the session's storage settings, which can change at any time, as when keys are renewed.
     */
    private TableDirectory directory() {
        return configured.withStorageSettings(
                StorageSettings.withFlink(configured.storageSettings(), session.toMap()));
    }

    @Override
    public Optional<Factory> getFactory() {
        return Optional.of(new CatalogTableFactory(directory()));
    }

    @Override
    public String getDefaultDatabase() {
        return defaultDatabase;
    }

    @Override
    public List<String> listDatabases() {
        return directory().databases();
    }

    @Override
    public boolean databaseExists(String database) {
        return TableDirectory.isReserved(database) || directory().hasDatabase(database);
    }

    @Override
    public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
        requireDatabase(database, false);
        return TableDirectory.isReserved(database)
                ? new CatalogDatabaseImpl(new HashMap<>(), null)
                : directory().getDatabase(database);
    }

    @Override
    public void createDatabase(String database, CatalogDatabase definition, boolean ifNotExists)
            throws DatabaseAlreadyExistException {
        if (!directory().hasDatabase(database)) {
            putDatabase(database, definition);
        } else if (!ifNotExists) {
            throw new DatabaseAlreadyExistException(name, database);
        }
    }

    @Override
    public void alterDatabase(String database, CatalogDatabase definition, boolean ifExists)
            throws DatabaseNotExistException {
        if (requireDatabase(database, ifExists)) {
            putDatabase(database, definition);
        }
    }

    @Override
    public void dropDatabase(String database, boolean ifExists, boolean cascade)
            throws DatabaseNotExistException, DatabaseNotEmptyException {
        if (requireDatabase(database, ifExists)) {
            if (!cascade && !tableNames(database).isEmpty()) {
                throw new DatabaseNotEmptyException(name, database);
            }
            refuseReserved(database);
            directory().dropDatabase(database);
        }
    }

    private void putDatabase(String database, CatalogDatabase definition) {
        refuseReserved(database);
        if (definition.getProperties().keySet().stream().anyMatch(StorageSettings::isKey)) {
            throw new CatalogException(
                    "Database %s cannot keep storage options. Set them on the catalog."
                            .formatted(database));
        }
        directory().putDatabase(database, definition);
    }

    private static void refuseReserved(String database) {
        if (TableDirectory.isReserved(database)) {
            throw new CatalogException(
                    "The database `%s` is reserved, and cannot be changed. Use another."
                            .formatted(database));
        }
    }

    private List<String> tableNames(String database) {
        return directory().tables(database, all -> true).stream()
                .map(table -> TableDirectory.nameOf(table).getObjectName())
                .toList();
    }

    private boolean requireDatabase(String database, boolean ifExists)
            throws DatabaseNotExistException {
        boolean exists = databaseExists(database);
        if (!exists && !ifExists) {
            throw new DatabaseNotExistException(name, database);
        }
        return exists;
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        requireDatabase(database, false);
        return database.equals(TableDirectory.SYSTEM_DATABASE)
                ? SystemTable.namesInSystemDatabase()
                : tableNames(database);
    }

    @Override
    public List<String> listProcedures(String database) throws DatabaseNotExistException {
        requireDatabase(database, false);
        return database.equals(TableDirectory.SYSTEM_DATABASE)
                ? ProcedureRegistry.names()
                : List.of();
    }

    @Override
    public Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
        return ProcedureRegistry.find(name, this, directory(), session, path)
                .orElseThrow(() -> new ProcedureNotExistException(name, path));
    }

    @Override
    public boolean tableExists(ObjectPath path) {
        return ResolvedName.find(directory(), path).isPresent();
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        TimeTravelScans.onLookup();
        Optional<CatalogBaseTable> pending = createAsTargets.find(path);
        return pending.isPresent() ? pending.get() : handOut(definitionOf(find(path)));
    }

    /**
     * Prepares a definition for Flink. With its origin, it can check the hints that Flink applies.
     */
    private static CatalogTable handOut(CatalogTable table) {
        Optional.ofNullable(table.getOptions().get(DeltaOptions.PATH.key()))
                .ifPresent(CopiedPaths::add);
        return new CatalogTableWithOrigin(table, TableOrigin.CATALOG, Map.of());
    }

    private static CatalogTable definitionOf(ResolvedName target) {
        if (RunningStatement.isLoadingTableToDrop()) {
            // The log is not read, so that a damaged table can be dropped.

            return CatalogTable.newBuilder().schema(Schema.derived()).build();
        } else if (target instanceof ResolvedName.Version past) {
            TableRef table = past.table();
            return FlinkDefinitions.past(
                    table, table.open().getSnapshotForVersionAsOf(past.version()));
        } else if (target instanceof ResolvedName.Changes changes) {
            return FlinkDefinitions.changes(changes.table());
        } else if (target instanceof ResolvedName.Rejected rejected) {
            return FlinkDefinitions.rejected(rejected.table());
        } else if (target instanceof ResolvedName.OfSystemTable system) {
            return system.table().definition();
        }
        CatalogTable current = FlinkDefinitions.current(((ResolvedName.Current) target).table());
        return RunningStatement.isCheckingInsertColumns()
                ? TableConverter.withOptionalColumns(current)
                : current;
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path, long millis) throws TableNotExistException {
        TimeTravelScans.onLookup();
        ResolvedName target = find(path);
        TableRef table;
        if (target instanceof ResolvedName.Current current) {
            table = current.table();
        } else if (target instanceof ResolvedName.Rejected rejected) {
            table = rejected.table();
            if (!RejectsName.exists(table)) {
                return handOut(FlinkDefinitions.rejected(table));
            }
        } else {
            throw new CatalogException(
                    "FOR SYSTEM_TIME AS OF cannot be applied to %s. Name the table without its suffix."
                            .formatted(path));
        }
        Snapshot then = table.open().snapshotAt(Instant.ofEpochMilli(millis));
        return handOut(FlinkDefinitions.past(table, then));
    }

    @Override
    public void createTable(ObjectPath path, CatalogBaseTable definition, boolean ifNotExists)
            throws TableAlreadyExistException, DatabaseNotExistException {
        createAsTargets.forget();
        requireDatabase(path.getDatabaseName(), false);
        if (!(definition instanceof ResolvedCatalogTable resolved)) {
            throw new CatalogException(
                    ("A deltaj catalog holds only Delta tables, and cannot store %s. Use CREATE"
                                    + " TEMPORARY VIEW for a view.")
                            .formatted(path));
        }
        TableRef table = CreateTableStatement.prepare(directory(), path, resolved);
        if (RunningStatement.isReplace() && tableExists(path)) {
            createAsTargets.remember(path, resolved, TableOrigin.REPLACEMENT);
        } else if (ifNotExists && SqlSession.isBatch(session) && RunningStatement.isCreateAs()) {
            // The job creates the table. An empty table left by a failed job would make the next
            // run skip its query.
            createAsTargets.remember(path, resolved, TableOrigin.CREATED_WITH_ROWS);
        } else if (tableExists(path)
                || !directory()
                        .create(table, () -> TableConverter.toDelta(table, resolved, null))) {
            if (!ifNotExists) {
                throw new TableAlreadyExistException(name, path);
            } else if (RunningStatement.isCreateAs()) {
                createAsTargets.remember(path, resolved, TableOrigin.ALREADY_CREATED);
            } else {
                RunningStatement.requirePlainCreate(table);
            }
        }
    }

    /** Drops nothing for REPLACE TABLE AS, whose job replaces the contents in one commit. */
    @Override
    public void dropTable(ObjectPath path, boolean ifExists) throws TableNotExistException {
        Optional<TableRef> table = findToChange(path, ifExists);
        if (table.isEmpty() || RunningStatement.isReplace()) {
            return;
        }
        if (!RunningStatement.isPlainDrop()) {
            throw TableError.of(
                            path,
                            "was not dropped: Flink asked for it in a way that deltaj does not know, perhaps as a step of another statement")
                    .as(CatalogException::new)
                    .remedy(
                            "For REPLACE TABLE AS, set 'table.rtas-ctas.atomicity-enabled' = 'true'. To drop the table, call Catalog.dropTable or delete %s",
                            table.get());
        }
        directory().drop(table.get());
    }

    @Override
    public void renameTable(ObjectPath path, String newName, boolean ifExists)
            throws TableNotExistException {
        findToChange(path, ifExists).ifPresent(table -> directory().rename(table, newName));
    }

    @Override
    public void alterTable(ObjectPath path, CatalogBaseTable definition, boolean ifExists) {
        throw TableError.of(path, "is altered by a list of changes")
                .as(CatalogException::new)
                .remedy("Pass one, or use ALTER TABLE");
    }

    @Override
    public void alterTable(
            ObjectPath path,
            CatalogBaseTable definition,
            List<TableChange> changes,
            boolean ifExists)
            throws TableNotExistException {
        findToChange(path, ifExists)
                .ifPresent(
                        table ->
                                TableAlteration.commit(
                                        table,
                                        (ResolvedCatalogTable) definition,
                                        changes,
                                        SqlSession.zone(session)));
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path)
            throws TableNotExistException {
        return LivePartitions.list(snapshotOf(path), Map.of(), SqlSession.zone(session));
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path, CatalogPartitionSpec spec)
            throws TableNotExistException, PartitionSpecInvalidException {
        Snapshot snapshot = snapshotOf(path);
        List<String> columns = snapshot.getMetadata().partitionColumns();
        if (!columns.containsAll(spec.getPartitionSpec().keySet())) {
            throw new PartitionSpecInvalidException(name, columns, path, spec);
        }
        return LivePartitions.list(snapshot, spec.getPartitionSpec(), SqlSession.zone(session));
    }

    @Override
    public boolean partitionExists(ObjectPath path, CatalogPartitionSpec spec) {
        try {
            return listPartitions(path, spec).stream()
                    .anyMatch(p -> p.getPartitionSpec().size() == spec.getPartitionSpec().size());
        } catch (TableNotExistException | PartitionSpecInvalidException e) {
            return false;
        }
    }

    @Override
    public CatalogPartition getPartition(ObjectPath path, CatalogPartitionSpec spec)
            throws PartitionNotExistException {
        if (!partitionExists(path, spec)) {
            throw new PartitionNotExistException(name, path, spec);
        }
        return new CatalogPartitionImpl(Map.of(), null);
    }

    @Override
    public CatalogBaseTable onCreateTemporaryTable(ObjectPath path, CatalogBaseTable definition) {
        return definition instanceof ResolvedCatalogTable table && isDeltaj(table)
                ? TemporaryTables.complete(table, configured.storageSettings(), session)
                : definition;
    }

    private static boolean isDeltaj(ResolvedCatalogTable table) {
        return WithClause.CONNECTOR.equals(table.getOptions().get(FactoryUtil.CONNECTOR.key()));
    }

    private ResolvedName find(ObjectPath path) throws TableNotExistException {
        Optional<ResolvedName> target = ResolvedName.find(directory(), path);
        if (target.isEmpty()
                && path.getDatabaseName().equals(TableDirectory.PATH_DATABASE)
                && path.getObjectName().contains("/")
                && RunningStatement.isResolvingQuery()) {
            // Flink would only report "Object 'delta' not found".
            throw new CatalogException(
                    "There is no Delta table at %s: it has no _delta_log with a commit. Check the path and its suffix."
                            .formatted(Location.parse(path.getObjectName())));
        }
        return target.orElseThrow(() -> new TableNotExistException(name, path));
    }

    private Optional<TableRef> findToChange(ObjectPath path, boolean ifExists)
            throws TableNotExistException {
        if (ifExists && !tableExists(path)) {
            return Optional.empty();
        }
        ResolvedName target = find(path);
        if (target instanceof ResolvedName.Current current) {
            return Optional.of(current.table());
        } else if (target instanceof ResolvedName.Rejected rejected) {
            throw RejectedRowsSink.refusal(rejected.table());
        }
        throw readOnly(path);
    }

    private Snapshot snapshotOf(ObjectPath path) throws TableNotExistException {
        ResolvedName target = find(path);
        if (target instanceof ResolvedName.Version past) {
            return past.table().open().getSnapshotForVersionAsOf(past.version());
        } else if (target instanceof ResolvedName.Current current) {
            return current.table().open().snapshot();
        }
        throw new CatalogException("%s has no partitions. Name its table.".formatted(path));
    }

    static CatalogException readOnly(ObjectPath path) {
        return new CatalogException(
                "%s can only be read. To change a table, name it without a suffix."
                        .formatted(path));
    }
}
