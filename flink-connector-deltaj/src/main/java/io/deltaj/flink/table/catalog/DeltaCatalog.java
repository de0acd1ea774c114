package io.deltaj.flink.table.catalog;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.StorageOptions;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.flink.table.procedure.ProcedureRegistry;
import io.deltaj.flink.table.schema.CatalogTableWithOrigin;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.SqlTable.Origin;
import io.deltaj.flink.table.statement.CopiedPaths;
import io.deltaj.flink.table.statement.CreateAsTargets;
import io.deltaj.flink.table.statement.RunningStatement;
import io.deltaj.flink.table.statement.TimeTravelScans;
import io.deltaj.flink.table.system.SystemTableResolver;
import io.deltaj.log.Snapshot;
import io.deltaj.log.history.TimeTravel;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Flink's view of a {@link Warehouse}. It caches nothing: other engines change the same tables. */
@Internal
public final class DeltaCatalog extends TablesOnlyCatalog {
    private final CreateAsTargets createAsTargets = new CreateAsTargets();
    private final Warehouse declared;
    private final String defaultDatabase;
    private final ReadableConfig session;

    public DeltaCatalog(
            String name, Warehouse declared, String defaultDatabase, ReadableConfig session) {
        super(name);
        this.declared = declared;
        this.defaultDatabase = defaultDatabase;
        this.session = session;
    }

    /** The session's storage settings can change after CREATE CATALOG, as when keys are renewed. */
    private Warehouse warehouse() {
        return new Warehouse(
                declared.root(),
                StorageOptions.complete(declared.storageOptions(), session.toMap()));
    }

    @Override
    public Optional<Factory> getFactory() {
        return Optional.of(new CatalogTableFactory(warehouse()));
    }

    @Override
    public String getDefaultDatabase() {
        return defaultDatabase;
    }

    @Override
    public List<String> listDatabases() {
        return warehouse().databases();
    }

    @Override
    public boolean databaseExists(String database) {
        return Warehouse.isReserved(database) || warehouse().hasDatabase(database);
    }

    @Override
    public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
        requireDatabase(database, false);
        return new Databases(warehouse()).get(database);
    }

    @Override
    public void createDatabase(String database, CatalogDatabase definition, boolean ifNotExists)
            throws DatabaseAlreadyExistException {
        if (!warehouse().hasDatabase(database)) {
            new Databases(warehouse()).put(database, definition);
        } else if (!ifNotExists) {
            throw new DatabaseAlreadyExistException(name, database);
        }
    }

    @Override
    public void alterDatabase(String database, CatalogDatabase definition, boolean ifExists)
            throws DatabaseNotExistException {
        if (requireDatabase(database, ifExists)) {
            new Databases(warehouse()).put(database, definition);
        }
    }

    @Override
    public void dropDatabase(String database, boolean ifExists, boolean cascade)
            throws DatabaseNotExistException, DatabaseNotEmptyException {
        if (requireDatabase(database, ifExists)) {
            if (!cascade && !warehouse().tables(database).isEmpty()) {
                throw new DatabaseNotEmptyException(name, database);
            }
            new Databases(warehouse()).drop(database);
        }
    }

    private boolean requireDatabase(String database, boolean optional)
            throws DatabaseNotExistException {
        boolean exists = databaseExists(database);
        if (!exists && !optional) {
            throw new DatabaseNotExistException(name, database);
        }
        return exists;
    }

    @Override
    public List<String> listTables(String database) throws DatabaseNotExistException {
        requireDatabase(database, false);
        return database.equals(Warehouse.SYSTEM_DATABASE)
                ? SystemTableResolver.catalogWide()
                : warehouse().tables(database);
    }

    @Override
    public List<String> listProcedures(String database) throws DatabaseNotExistException {
        requireDatabase(database, false);
        return database.equals(Warehouse.SYSTEM_DATABASE) ? ProcedureRegistry.names() : List.of();
    }

    @Override
    public Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
        return ProcedureRegistry.find(warehouse(), defaultDatabase, session, path)
                .orElseThrow(() -> new ProcedureNotExistException(name, path));
    }

    @Override
    public boolean tableExists(ObjectPath path) {
        return ResolvedName.find(warehouse(), path).isPresent();
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
        TimeTravelScans.onLookup();
        Optional<CatalogBaseTable> pending = createAsTargets.find(path);
        return pending.isPresent() ? pending.get() : shown(definitionOf(find(path)));
    }

    /** The mark lets the table check the hints that Flink applies to it. */
    private static CatalogTable shown(CatalogTable table) {
        Optional.ofNullable(table.getOptions().get(DeltaOptions.PATH.key()))
                .ifPresent(CopiedPaths::add);
        return new CatalogTableWithOrigin(table, Origin.CATALOG, Map.of());
    }

    private static CatalogTable definitionOf(ResolvedName target) {
        if (RunningStatement.isLoadingTableToDrop()) {
            return CatalogTable.newBuilder().schema(Schema.derived()).build();
        } else if (target instanceof ResolvedName.Version past) {
            WarehouseTable table = past.table();
            return FlinkDefinitions.past(
                    table, table.openLog().getSnapshotForVersionAsOf(past.version()));
        } else if (target instanceof ResolvedName.Changes changes) {
            return FlinkDefinitions.changes(changes.table());
        } else if (target instanceof ResolvedName.Report report) {
            return report.table().definition();
        }
        return FlinkDefinitions.current(((ResolvedName.Current) target).table());
    }

    @Override
    public CatalogBaseTable getTable(ObjectPath path, long millis) throws TableNotExistException {
        TimeTravelScans.onLookup();
        if (!(find(path) instanceof ResolvedName.Current current)) {
            throw new CatalogException(
                    "FOR SYSTEM_TIME AS OF cannot be applied to %s. Name the table without its suffix."
                            .formatted(path));
        }
        WarehouseTable table = current.table();
        Snapshot then = TimeTravel.snapshotAt(table.openLog(), Instant.ofEpochMilli(millis));
        return shown(FlinkDefinitions.past(table, then));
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
        WarehouseTable table = CreateTableStatement.locate(warehouse(), path);
        CreateTableStatement.check(table, resolved);
        if (RunningStatement.isReplace() && tableExists(path)) {
            createAsTargets.remember(path, resolved, Origin.REPLACEMENT);
        } else if (ifNotExists && SqlTable.isBatch(session) && RunningStatement.isCreateAs()) {
            // If a failed job left an empty table, the next run would skip its query.
            createAsTargets.remember(path, resolved, Origin.CREATED_WITH_ROWS);
        } else if (tableExists(path) || !CreateTableStatement.create(table, resolved)) {
            if (!ifNotExists) {
                throw new TableAlreadyExistException(name, path);
            } else if (RunningStatement.isCreateAs()) {
                createAsTargets.remember(path, resolved, Origin.ALREADY_CREATED);
            } else {
                RunningStatement.requirePlainCreate(table.options().location());
            }
        }
    }

    /** For REPLACE TABLE AS the table stays: the job replaces its contents in one commit. */
    @Override
    public void dropTable(ObjectPath path, boolean ifExists) throws TableNotExistException {
        Optional<WarehouseTable> table = findToChange(path, ifExists);
        if (table.isEmpty() || RunningStatement.isReplace()) {
            return;
        }
        Location folder = table.get().options().location();
        if (!RunningStatement.isPlainDrop()) {
            throw new CatalogException(
                    ("Table %s was not dropped: Flink asked for it in a way that deltaj does not"
                                    + " know, perhaps as a step of another statement. For REPLACE"
                                    + " TABLE AS, set 'table.rtas-ctas.atomicity-enabled' = 'true'."
                                    + " To drop the table, call Catalog.dropTable or delete %s.")
                            .formatted(path, folder));
        }
        new FolderRemoval(warehouse()).remove(List.of(folder));
    }

    @Override
    public void renameTable(ObjectPath path, String newName, boolean ifExists)
            throws TableNotExistException {
        if (findToChange(path, ifExists).isPresent()) {
            throw new CatalogException(
                    ("Table %s cannot be renamed, because its name is its folder. Stop its jobs and"
                                    + " move the folder, or copy it with CREATE TABLE AS.")
                            .formatted(path));
        }
    }

    @Override
    public void alterTable(ObjectPath path, CatalogBaseTable definition, boolean ifExists) {
        throw new CatalogException(
                "Table %s is altered by a list of changes. Pass one, or use ALTER TABLE."
                        .formatted(path));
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
                                        SqlTable.zone(session)));
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path)
            throws TableNotExistException {
        return LivePartitions.list(snapshotOf(path), Map.of(), SqlTable.zone(session));
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath path, CatalogPartitionSpec spec)
            throws TableNotExistException, PartitionSpecInvalidException {
        Snapshot snapshot = snapshotOf(path);
        List<String> columns = snapshot.getMetadata().partitionColumns();
        if (!columns.containsAll(spec.getPartitionSpec().keySet())) {
            throw new PartitionSpecInvalidException(name, columns, path, spec);
        }
        return LivePartitions.list(snapshot, spec.getPartitionSpec(), SqlTable.zone(session));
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
                ? TemporaryTables.complete(table, declared.storageOptions(), session)
                : definition;
    }

    private static boolean isDeltaj(ResolvedCatalogTable table) {
        return SqlTable.CONNECTOR.equals(table.getOptions().get(FactoryUtil.CONNECTOR.key()));
    }

    private ResolvedName find(ObjectPath path) throws TableNotExistException {
        Optional<ResolvedName> target = ResolvedName.find(warehouse(), path);
        if (target.isEmpty()
                && path.getDatabaseName().equals(Warehouse.PATH_DATABASE)
                && path.getObjectName().contains("/")
                && RunningStatement.isResolvingQuery()) {
            // Flink would say no more than "Object 'delta' not found".
            throw new CatalogException(
                    "There is no Delta table at %s: it has no _delta_log with a commit. Check the path and its suffix."
                            .formatted(Location.parse(path.getObjectName())));
        }
        return target.orElseThrow(() -> new TableNotExistException(name, path));
    }

    private Optional<WarehouseTable> findToChange(ObjectPath path, boolean optional)
            throws TableNotExistException {
        if (optional && !tableExists(path)) {
            return Optional.empty();
        }
        if (find(path) instanceof ResolvedName.Current current) {
            return Optional.of(current.table());
        }
        throw readOnly(path);
    }

    private Snapshot snapshotOf(ObjectPath path) throws TableNotExistException {
        ResolvedName target = find(path);
        if (target instanceof ResolvedName.Version past) {
            return past.table().openLog().getSnapshotForVersionAsOf(past.version());
        } else if (target instanceof ResolvedName.Current current) {
            return current.table().openLog().snapshot();
        }
        throw new CatalogException("%s has no partitions. Name its table.".formatted(path));
    }

    static CatalogException readOnly(ObjectPath path) {
        return new CatalogException(
                "%s can only be read. To change a table, name it without a suffix."
                        .formatted(path));
    }
}
