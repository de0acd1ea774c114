package io.deltaj.flink.table.catalog;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.SqlTable.Origin;
import io.deltaj.flink.table.sink.DeltaTableSink;
import io.deltaj.flink.table.source.DeltaTableSource;
import io.deltaj.flink.table.statement.TimeTravelScans;
import io.deltaj.storage.Location;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Adds the catalog's storage options to its tables, out of sight of SHOW CREATE and of plans. */
final class CatalogTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    private final Warehouse warehouse;

    CatalogTableFactory(Warehouse warehouse) {
        this.warehouse = warehouse;
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        if (context.isTemporary()) {
            return ownFactory(context, DynamicTableSourceFactory.class)
                    .createDynamicTableSource(context);
        }
        TimeTravelScans.onScan(
                context.getObjectIdentifier(), context.getCatalogTable().getSnapshot());
        ObjectPath path = context.getObjectIdentifier().toObjectPath();
        ResolvedName target = ResolvedName.find(warehouse, path).orElseThrow(() -> gone(path));
        Map<String, String> given = new HashMap<>(context.getCatalogTable().getOptions());
        WarehouseTable table;
        if (target instanceof ResolvedName.Changes changes) {
            table = changes.table();
            FlinkDefinitions.yieldToHintedStart(given);
        } else if (target instanceof ResolvedName.Report report) {
            return report.table().source(context);
        } else if (target instanceof ResolvedName.Version version) {
            table = version.table();
        } else {
            table = ((ResolvedName.Current) target).table();
        }
        CreateTableStatement.checkConnector(table, given);
        checkPath(table, given);
        return new DeltaTableSource(declare(context, table, given));
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        if (context.isTemporary()) {
            return ownFactory(context, DynamicTableSinkFactory.class)
                    .createDynamicTableSink(context);
        }
        ObjectPath path = context.getObjectIdentifier().toObjectPath();
        Map<String, String> given = context.getCatalogTable().getOptions();
        ResolvedName target = ResolvedName.find(warehouse, path).orElse(null);
        WarehouseTable table;
        if (target == null) {
            table = CreateTableStatement.locate(warehouse, path);
        } else if (target instanceof ResolvedName.Current current) {
            table = current.table();
        } else {
            throw DeltaCatalog.readOnly(path);
        }
        CreateTableStatement.checkConnector(table, given);
        checkPath(table, given);

        return DeltaTableSink.of(declare(context, table, given).requireWritable());
    }

    /** To merge scans or load a compiled plan, Flink asks a catalog about temporary tables too. */
    private static <T extends Factory> T ownFactory(Context context, Class<T> kind) {
        String connector =
                context.getCatalogTable()
                        .getOptions()
                        .getOrDefault(FactoryUtil.CONNECTOR.key(), "");
        return FactoryUtil.discoverFactory(context.getClassLoader(), kind, connector);
    }

    private static SqlTable declare(
            Context context, WarehouseTable table, Map<String, String> given) {
        Map<String, String> options = new HashMap<>(table.options().asMap());
        options.putAll(given);
        return SqlTable.of(context, options, Origin.CATALOG);
    }

    private static void checkPath(WarehouseTable table, Map<String, String> given) {
        String path = given.get(DeltaOptions.PATH.key());
        if (path != null && !Location.parse(path).equals(table.options().location())) {
            throw table.options()
                    .invalid(
                            "the name of a catalog's table decides its 'path'. Remove the option,"
                                    + " or address the other table as delta.`path`.");
        }
    }

    private IllegalArgumentException gone(ObjectPath path) {
        return new IllegalArgumentException(
                "The catalog at %s no longer has the table %s. Create it again."
                        .formatted(warehouse.root(), path));
    }

    @Override
    public String factoryIdentifier() {
        return SqlTable.CONNECTOR;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }
}
