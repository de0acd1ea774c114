package io.deltaj.flink.source.plan;

import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TypeWidening;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;
import java.util.Optional;

/**
 * Decides whether files written under some version's metadata can be read with a plan made for
 * another's. Fields are followed by physical name, and only those that are read count.
 */
final class SchemaCompatibility {
    private final Metadata ours;
    private final Metadata theirs;
    private final ColumnMapping ourMapping;
    private final ColumnMapping theirMapping;
    private final boolean later;

    private SchemaCompatibility(Metadata ours, Metadata theirs, boolean later) {
        this.ours = ours;
        this.theirs = theirs;
        this.ourMapping = ColumnMapping.of(ours.configuration());
        this.theirMapping = ColumnMapping.of(theirs.configuration());
        this.later = later;
    }

    /**
     * Returns the first obstacle, as a clause.
     *
     * @param later whether {@code other} came after the plan's metadata. A field that it lacks was
     *     then dropped; in an earlier version it was not yet added, and reads as null
     */
    static Optional<String> problem(ReadPlan plan, Metadata other, boolean later) {
        Metadata ours = plan.metadata();
        if (other.equals(ours)) {
            return Optional.empty();
        }
        SchemaCompatibility check = new SchemaCompatibility(ours, other, later);
        return plan.columns().stream()
                .filter(ReadColumn.Data.class::isInstance)
                .map(ReadColumn.Data.class::cast)
                .flatMap(
                        c ->
                                check
                                        .field(
                                                "",
                                                ours.schema(),
                                                other.schema(),
                                                c.path(),
                                                c.type())
                                        .stream())
                .findFirst();
    }

    private Optional<String> field(
            String prefix,
            StructType ourParent,
            StructType theirParent,
            List<String> path,
            LogicalType declared) {
        StructField field = ourParent.find(path.get(0)).orElseThrow();
        String name = prefix + field.name();
        StructField match =
                theirParent.fields().stream()
                        .filter(other -> same(field, other))
                        .findFirst()
                        .orElse(null);
        if (match == null) {
            return missing(name, field, ourParent, theirParent, declared);
        }
        if (prefix.isEmpty() && isPartition(ours, field) != isPartition(theirs, match)) {
            return Optional.of("`%s` is a partition column in only one of them".formatted(name));
        }
        if (match.nullable() && !field.nullable() && !declared.isNullable()) {
            return Optional.of("`%s` may be null, but is read as NOT NULL".formatted(name));
        }
        if (path.size() > 1
                && field.type() instanceof StructType struct
                && match.type() instanceof StructType theirStruct) {
            return field(name + '.', struct, theirStruct, path.subList(1, path.size()), declared);
        }
        return type(name, field.type(), match.type(), declared);
    }

    private Optional<String> missing(
            String name,
            StructField field,
            StructType ourParent,
            StructType theirParent,
            LogicalType declared) {
        // Values stored under another physical name must not pass for nulls.
        boolean replaced =
                theirParent.find(field.name()).filter(old -> !survives(old, ourParent)).isPresent()
                        || (!later
                                && ourMapping == ColumnMapping.NONE
                                && theirMapping != ColumnMapping.NONE
                                && !theirParent.fields().stream()
                                        .allMatch(old -> survives(old, ourParent)));
        if (replaced) {
            return Optional.of(
                    "`%s` is stored as another column than the one read".formatted(name));
        }
        if (later) {
            return Optional.of("`%s` no longer exists".formatted(name));
        }
        return declared.isNullable()
                ? Optional.empty()
                : Optional.of("`%s` does not exist yet, but is read as NOT NULL".formatted(name));
    }

    private Optional<String> type(
            String name, DataType type, DataType theirType, LogicalType declared) {
        List<LogicalType> children = declared.getChildren();
        if (type instanceof StructType struct
                && theirType instanceof StructType theirStruct
                && declared instanceof RowType row) {
            return row.getFields().stream()
                    .flatMap(
                            f ->
                                    field(
                                            name + '.',
                                            struct,
                                            theirStruct,
                                            List.of(f.getName()),
                                            f.getType())
                                            .stream())
                    .findFirst();
        }
        if (type instanceof ArrayType array && theirType instanceof ArrayType theirArray) {
            return type(
                    name + ".element",
                    array.elementType(),
                    theirArray.elementType(),
                    children.get(0));
        }
        if (type instanceof MapType map && theirType instanceof MapType theirMap) {
            return type(name + ".key", map.keyType(), theirMap.keyType(), children.get(0))
                    .or(
                            () ->
                                    type(
                                            name + ".value",
                                            map.valueType(),
                                            theirMap.valueType(),
                                            children.get(1)));
        }
        return type.equals(theirType)
                        || theirType == PrimitiveType.VOID
                        || TypeWidening.isWidening(theirType, type)
                ? Optional.empty()
                : Optional.of(
                        "`%s` has type %s, but is read as %s".formatted(name, theirType, type));
    }

    private boolean survives(StructField theirField, StructType ourParent) {
        return ourParent.fields().stream().anyMatch(field -> same(field, theirField));
    }

    private boolean same(StructField field, StructField theirField) {
        return ourMapping
                        .physicalName(field)
                        .equalsIgnoreCase(theirMapping.physicalName(theirField))
                && (ourMapping != ColumnMapping.ID
                        || ColumnMapping.fieldId(field).equals(ColumnMapping.fieldId(theirField)));
    }

    private static boolean isPartition(Metadata metadata, StructField field) {
        return metadata.partitionColumns().stream().anyMatch(field.name()::equalsIgnoreCase);
    }
}
