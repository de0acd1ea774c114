package io.deltaj.flink.table.compat;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.type.DeclaredTypes;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.schema.SqlSession;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.flink.table.schema.WithClause;
import io.deltaj.log.AlterTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.DeclaredProperties;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Applies the DDL of a table in a {@link CompatCatalog} to its log. */
final class CompatDdl {
    private final ObjectPath name;
    private final ResolvedCatalogTable table;
    private final Map<String, String> connectorOptions = new TreeMap<>();
    private final Map<String, String> properties = new TreeMap<>();
    private final boolean upserts;
    private final TableOptions options;
    private final DeltaLog log;

    CompatDdl(ObjectPath name, ResolvedCatalogTable table, ReadableConfig session) {
        this.name = name;
        this.table = table;
        for (Map.Entry<String, String> option : table.getOptions().entrySet()) {
            (isProperty(option.getKey()) ? properties : connectorOptions)
                    .put(option.getKey(), option.getValue());
        }
        OptionTranslation translation = new OptionTranslation(name.getFullName(), connectorOptions);
        upserts = translation.upserts();
        options = WithClause.parse(translation.options());
        if (!translation.partitions().isEmpty()) {
            throw options.invalid("'partitions' goes with 'table_path'")
                    .remedy("Write PARTITIONED BY");
        }
        TableConverter.check(options.table(), table);
        log = SqlSession.withStorage(session, options.table()).open();
    }

    ResolvedCatalogTable withoutProperties() {
        return table.copy(connectorOptions);
    }

    /**
     * Creates the table. If it exists, checks the DDL against it and adds the properties that it
     * lacks.
     */
    void createOrReconcile() {
        if (physicalColumns(null).isEmpty()) {
            throw options.invalid("the declaration has no columns").remedy("List them");
        }
        if (!TableFolder.createIfAbsent(log, this::newMetadata)) {
            try {
                reconcileExisting();
            } finally {
                log.awaitMaintenance();
            }
        }
    }

    boolean exists() {
        return log.tableExists();
    }

    /**
     * Returns the error for a CREATE or REPLACE TABLE AS that would add rows to the existing table.
     */
    IllegalArgumentException alreadyExists() {
        return options.invalid(
                        "it exists, and a 'delta-catalog' cannot create or replace it from a query")
                .remedy(
                        "Declare its columns and use INSERT INTO or INSERT OVERWRITE, or use a catalog of 'type' = 'deltaj'");
    }

    void alterProperties(List<String> reset) {
        try {
            AlterTable alter = new AlterTable(log);
            List<String> unset = reset.stream().filter(CompatDdl::isProperty).toList();
            if (!properties.isEmpty()) {
                alter.setProperties(properties);
            }
            if (!unset.isEmpty()) {
                alter.unsetProperties(unset);
            }
            alter.commit();
        } finally {
            log.awaitMaintenance();
        }
    }

    private Metadata newMetadata() {
        List<StructField> fields =
                physicalColumns(null).stream()
                        .map(column -> TableConverter.toField(options.table().location(), column))
                        .toList();
        Map<String, String> all = new TreeMap<>(properties);
        if (upserts) {
            all.putIfAbsent(TableProperty.DELETION_VECTORS.key(), "true");
        }
        return NewTable.metadata(
                        log.getPath(), new StructType(fields), table.getPartitionKeys(), all)
                .withName(name.getObjectName())
                .withDescription(table.getComment().isEmpty() ? null : table.getComment());
    }

    private void reconcileExisting() {
        AlterTable alter = new AlterTable(log);
        Metadata stored = alter.metadata();
        DeclaredTypes types = new DeclaredTypes(options.table().location());
        for (Column column : physicalColumns(stored.schema())) {
            StructField field = types.find(stored.schema(), "", column.getName());
            types.reshape(field.name(), field.type(), column.getDataType().getLogicalType());
        }
        if (!folded(stored.partitionColumns()).equals(folded(table.getPartitionKeys()))) {
            throw options.invalid(
                            "it is partitioned by %s, not by %s",
                            stored.partitionColumns(), table.getPartitionKeys())
                    .remedy("Correct PARTITIONED BY");
        }
        Protocol protocol = log.snapshot().getProtocol();
        Map<String, String> added = new TreeMap<>();
        properties.forEach(
                (key, value) -> {
                    String present = stored.configuration().get(UserProperties.canonicalKey(key));
                    if (DeclaredProperties.isInEffect(
                            log.getPath(), protocol, stored, key, value)) {
                        return;
                    }
                    if (present == null) {
                        added.put(key, value);
                    } else if (TableOptions.isPropertyKey(key)
                            || !present.equalsIgnoreCase(value)) {
                        throw options.invalid(
                                        "its property '%s' is '%s', not '%s'", key, present, value)
                                .remedy("Declare it as it is, and change it with ALTER TABLE");
                    }
                });
        if (!added.isEmpty()) {
            alter.setProperties(added).commit();
        }
    }

    private List<Column> physicalColumns(@Nullable StructType stored) {
        return InstantColumns.of(table.getResolvedSchema().getColumns(), stored).stream()
                .filter(Column::isPhysical)
                .toList();
    }

    private static boolean isProperty(String key) {
        return CompatOptionKeys.isFreeProperty(key) || TableOptions.isPropertyKey(key);
    }

    private static List<String> folded(List<String> names) {
        return names.stream().map(FieldWalker::fold).toList();
    }
}
