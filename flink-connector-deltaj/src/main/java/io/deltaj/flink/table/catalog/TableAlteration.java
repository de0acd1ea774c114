package io.deltaj.flink.table.catalog;

import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.flink.table.schema.StoredOptions;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.log.AlterTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.NotNullRules;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaChanges.Position;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.factories.FactoryUtil;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One ALTER TABLE statement as one commit. */
final class TableAlteration {
    /** Flink has no statement for a table's comment, so it is set like an option, as in Spark. */
    private static final String COMMENT = "comment";

    private final TableOptions table;
    private final ResolvedCatalogTable wanted;
    private final DeltaLog log;
    private final ZoneId zone;
    private final AlterTable alter;
    private final Map<String, String> set = new HashMap<>();
    private final Set<String> reset = new LinkedHashSet<>();
    private final List<Column> placed = new ArrayList<>();

    private TableAlteration(
            TableOptions table, ResolvedCatalogTable wanted, DeltaLog log, ZoneId zone) {
        this.table = table;
        this.wanted = wanted;
        this.log = log;
        this.zone = zone;
        this.alter = new AlterTable(log);
    }

    /** Applies the changes by which Flink arrived at the wanted definition. */
    static void commit(
            WarehouseTable table,
            ResolvedCatalogTable wanted,
            List<TableChange> changes,
            ZoneId zone) {
        TableConverter.check(table.options(), wanted);
        DeltaLog log = table.openLog();
        try {
            new TableAlteration(table.options(), wanted, log, zone).run(changes);
        } finally {
            log.awaitMaintenance();
        }
    }

    private void run(List<TableChange> changes) {
        if (changes.isEmpty()) {
            refuseInvisibleModify();
        } else if (changes.size() > 1) {
            changes.forEach(this::requireMappingToDropOrRename);
        }
        changes.forEach(this::apply);
        changeOptions();
        if (changes.stream().allMatch(TableAlteration::isAboutOption)) {
            alter.commit();
        } else {
            placeColumns();
            changeNullability();
            alter.commit(this::storeDefinition);
        }
    }

    private static boolean isAboutOption(TableChange change) {
        return change instanceof TableChange.SetOption || change instanceof TableChange.ResetOption;
    }

    /**
     * Without column mapping a column's name says where its values are. Changes that move names
     * around could otherwise pass for none, and give a column the values of another.
     */
    private void requireMappingToDropOrRename(TableChange change) {
        String leaving;
        if (change instanceof TableChange.DropColumn drop) {
            leaving = drop.getColumnName();
        } else if (change instanceof TableChange.ModifyColumn modify
                && !modify.getOldColumn().getName().equals(modify.getNewColumn().getName())) {
            leaving = modify.getOldColumn().getName();
        } else {
            return;
        }
        Metadata before = alter.metadata();
        if (ColumnMapping.of(before.configuration()) == ColumnMapping.NONE
                && before.schema().names().contains(leaving)) {
            throw table.invalid(
                    "column `%s` can be dropped or renamed only with column mapping. First set 'delta.columnMapping.mode' = 'name', in a change of its own."
                            .formatted(leaving));
        }
    }

    /** Keys, watermarks and virtual columns need no step: they are stored as a whole. */
    private void apply(TableChange change) {
        if (change instanceof TableChange.SetOption option) {
            reset.remove(option.getKey());
            set.put(option.getKey(), option.getValue());
        } else if (change instanceof TableChange.ResetOption option) {
            set.remove(option.getKey());
            reset.add(option.getKey());
        } else if (change instanceof TableChange.AddColumn add && add.getColumn().isPhysical()) {
            alter.addColumn(List.of(), field(add.getColumn()), Position.LAST);
            if (add.getPosition() != null) {
                placed.add(add.getColumn());
            }
        } else if (change instanceof TableChange.DropColumn drop) {
            if (alter.metadata().schema().names().contains(drop.getColumnName())) {
                alter.dropColumn(List.of(drop.getColumnName()));
            }
        } else if (change instanceof TableChange.ModifyColumn modify) {
            modify(modify);
        }
    }

    private void modify(TableChange.ModifyColumn change) {
        Column before = change.getOldColumn();
        Column after = change.getNewColumn();
        List<String> path = List.of(before.getName());
        if (before.isPhysical() != after.isPhysical()) {
            throw table.invalid(
                    "column `%s` cannot change between stored and virtual. Drop it, and add it again."
                            .formatted(before.getName()));
        }
        if (!before.isPhysical()) {
            return;
        }
        DataType type = field(after).type();
        if (!type.equals(field(before).type())) {
            refuseNestedRename(before.getName(), field(before).type(), type);
            alter.changeType(path, type);
        }
        if (!after.getComment().equals(before.getComment())) {
            alter.setComment(path, after.getComment().filter(c -> !c.isEmpty()).orElse(null));
        }
        if (!after.getName().equals(before.getName())) {
            alter.renameColumn(path, after.getName());
        }
        if (change.getNewPosition() != null) {
            placed.add(after);
            makeFieldsNullableAsWritten(after);
        }
    }

    /**
     * A NOT NULL field of a nullable ROW is shown as nullable, so Flink sees no change in a MODIFY
     * that makes it nullable, and does not even say which column was meant.
     */
    private void refuseInvisibleModify() {
        List<List<String>> hidden = NotNullRules.inNullableStructs(alter.metadata().schema());
        if (!hidden.isEmpty()) {
            throw table.invalid(
                    "Flink sees no change in this statement. To make the field %s nullable, MODIFY its column with a position: FIRST, or AFTER the column before it."
                            .formatted(FieldWalker.display(hidden.get(0))));
        }
    }

    private void makeFieldsNullableAsWritten(Column column) {
        FieldWalker.forEach(
                StructType.of(field(column)),
                (path, written) -> {
                    Optional<StructField> stored = alter.metadata().schema().find(path);
                    if (written.nullable() && stored.isPresent() && !stored.get().nullable()) {
                        alter.setNullable(path, true);
                    }
                });
    }

    /** A field under another name looks like a rename, but would be a new field without values. */
    private void refuseNestedRename(String column, DataType before, DataType after) {
        if (before instanceof ArrayType old && after instanceof ArrayType now) {
            refuseNestedRename(column, old.elementType(), now.elementType());
        } else if (before instanceof MapType old && after instanceof MapType now) {
            refuseNestedRename(column, old.keyType(), now.keyType());
            refuseNestedRename(column, old.valueType(), now.valueType());
        } else if (before instanceof StructType old && after instanceof StructType now) {
            boolean gains = now.names().stream().anyMatch(name -> old.find(name).isEmpty());
            for (StructField field : old.fields()) {
                Optional<StructField> kept = now.find(field.name());
                if (kept.isPresent()) {
                    refuseNestedRename(column, field.type(), kept.get().type());
                } else if (gains) {
                    throw table.invalid(
                            ("MODIFY cannot rename the field `%s` in column `%s`: its values would be lost."
                                            + " Rename it with Spark. To drop it and add another, use two statements.")
                                    .formatted(field.name(), column));
                }
            }
        }
    }

    /** A position may refer to a virtual column, so the wanted order is what counts. */
    private void placeColumns() {
        List<String> names = placed.stream().map(Column::getName).toList();
        Position next = Position.FIRST;
        for (Column column : physicalColumns()) {
            if (names.contains(column.getName())) {
                alter.moveColumn(List.of(column.getName()), next);
            }
            next = Position.after(column.getName());
        }
    }

    /** A new primary key makes its columns NOT NULL, and Flink lists no change for that. */
    private void changeNullability() {
        for (Column column : physicalColumns()) {
            boolean nullable = column.getDataType().getLogicalType().isNullable();
            alter.metadata()
                    .schema()
                    .find(column.getName())
                    .filter(field -> field.nullable() != nullable)
                    .filter(field -> field.type() != PrimitiveType.VOID || !nullable)
                    .ifPresent(field -> alter.setNullable(List.of(field.name()), nullable));
        }
    }

    /** A key that no longer fits goes on barring writes until the user decides about it. */
    private Metadata storeDefinition(Metadata altered) {
        wanted.getResolvedSchema()
                .getPrimaryKey()
                .ifPresent(key -> checkUniqueIfNew(altered, key.getColumns()));
        Metadata stored = TableConverter.store(altered, wanted.getResolvedSchema());
        String lostKey = wanted.getOptions().get(TableConverter.KEY);
        return lostKey == null
                        || reset.contains(TableConverter.KEY)
                        || wanted.getResolvedSchema().getPrimaryKey().isPresent()
                ? stored
                : stored.withProperty(TableConverter.KEY, lostKey);
    }

    private void checkUniqueIfNew(Metadata altered, List<String> key) {
        boolean known =
                StoredKey.of(log.getPath(), altered)
                        .filter(old -> old.fits() && key.containsAll(old.columns()))
                        .isPresent();
        // A stored key that was lost to a nullable column fits again, but was not kept meanwhile.
        if (!known || wanted.getOptions().containsKey(TableConverter.KEY)) {
            new UniqueKeyCheck(log, TableZone.seenFrom(zone, altered), key).run(alter.readRows());
        }
    }

    private void changeOptions() {
        for (String fixed : List.of(FactoryUtil.CONNECTOR.key(), DeltaOptions.PATH.key())) {
            if (set.containsKey(fixed) || reset.contains(fixed)) {
                throw table.invalid(
                        "'%s' cannot be changed. Create another table.".formatted(fixed));
            }
        }
        if (set.containsKey(COMMENT) || reset.remove(COMMENT)) {
            alter.setDescription(set.remove(COMMENT));
        }
        if (!set.isEmpty()) {
            // Options that belong together are checked together.
            Map<String, String> all = new HashMap<>(wanted.getOptions());
            all.keySet().removeIf(TableOptions::isPropertyKey);
            all.remove(COMMENT);
            all.keySet().removeAll(reset);
            all.putAll(set);
            Map<String, String> properties = StoredOptions.toProperties(table, all);
            properties
                    .keySet()
                    .retainAll(set.keySet().stream().map(StoredOptions::propertyOf).toList());
            alter.setProperties(properties);
        }
        if (!reset.isEmpty()) {
            alter.unsetProperties(reset.stream().map(this::propertyToReset).toList());
        }
    }

    private String propertyToReset(String key) {
        String property = StoredOptions.propertyOf(key);
        if (!alter.metadata().configuration().containsKey(property)) {
            // A misspelt key is refused with the nearest one.
            StoredOptions.checkKey(table, key);
        }
        return property;
    }

    private List<Column> physicalColumns() {
        return wanted.getResolvedSchema().getColumns().stream().filter(Column::isPhysical).toList();
    }

    private StructField field(Column column) {
        return TableConverter.toField(table.location(), column);
    }
}
