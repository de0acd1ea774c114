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
import io.deltaj.log.schema.TableColumns;
import io.deltaj.log.schema.TypeWidening;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;
import java.util.Optional;

/**
 * Decides whether a plan can read files that were written under another version's metadata. Fields
 * are matched by physical name, and only the fields that the plan reads are checked.
 */
final class SchemaCompatibility {
    private final TableColumns planned;
    private final TableColumns written;
    private final boolean writtenLater;

    private SchemaCompatibility(TableColumns planned, TableColumns written, boolean writtenLater) {
        this.planned = planned;
        this.written = written;
        this.writtenLater = writtenLater;
    }

    /**
     * Returns the first incompatibility, as a clause for an error message.
     *
     * @param writtenLater whether {@code written} is newer than the plan's metadata. If so, a field
     *     that it lacks was dropped. If not, the field was not yet added, and reads as null
     */
    static Optional<String> problem(ReadPlan plan, Metadata written, boolean writtenLater) {
        Metadata planned = plan.metadata();
        if (written.equals(planned)) {
            return Optional.empty();
        }
        SchemaCompatibility check =
                new SchemaCompatibility(planned.columns(), written.columns(), writtenLater);
        for (ReadColumn column : plan.columns()) {
            if (column instanceof ReadColumn.Data data) {
                Optional<String> problem =
                        check.fieldProblem(
                                "", planned.schema(), written.schema(), data.path(), data.type());
                if (problem.isPresent()) {
                    return problem;
                }
            }
        }
        return Optional.empty();
    }

    private Optional<String> fieldProblem(
            String prefix,
            StructType plannedParent,
            StructType writtenParent,
            List<String> path,
            LogicalType declared) {
        StructField field = plannedParent.find(path.get(0)).orElseThrow();
        String name = prefix + field.name();
        StructField match =
                writtenParent.fields().stream()
                        .filter(other -> isSameField(field, other))
                        .findFirst()
                        .orElse(null);
        if (match == null) {
            return missingFieldProblem(name, field, plannedParent, writtenParent, declared);
        }
        if (prefix.isEmpty()
                && planned.isPartition(field.name()) != written.isPartition(match.name())) {
            return Optional.of("`%s` is a partition column in only one of them".formatted(name));
        }
        if (match.nullable() && !field.nullable() && !declared.isNullable()) {
            return Optional.of("`%s` may be null, but is read as NOT NULL".formatted(name));
        }
        if (path.size() > 1
                && field.type() instanceof StructType struct
                && match.type() instanceof StructType writtenStruct) {
            return fieldProblem(
                    name + '.', struct, writtenStruct, path.subList(1, path.size()), declared);
        }
        return typeProblem(name, field.type(), match.type(), declared);
    }

    private Optional<String> missingFieldProblem(
            String name,
            StructField field,
            StructType plannedParent,
            StructType writtenParent,
            LogicalType declared) {
        // A column of this name may exist under another physical name. Its values must not be read
        // as nulls.
        boolean replaced =
                writtenParent
                                .find(field.name())
                                .filter(old -> !isKeptIn(old, plannedParent))
                                .isPresent()
                        || (!writtenLater
                                && !planned.isMapped()
                                && written.isMapped()
                                && !writtenParent.fields().stream()
                                        .allMatch(old -> isKeptIn(old, plannedParent)));
        if (replaced) {
            return Optional.of(
                    "`%s` is stored as another column than the one read".formatted(name));
        }
        if (writtenLater) {
            return Optional.of("`%s` no longer exists".formatted(name));
        }
        return declared.isNullable()
                ? Optional.empty()
                : Optional.of("`%s` does not exist yet, but is read as NOT NULL".formatted(name));
    }

    private Optional<String> typeProblem(
            String name, DataType type, DataType writtenType, LogicalType declared) {
        List<LogicalType> children = declared.getChildren();
        if (type instanceof StructType struct
                && writtenType instanceof StructType writtenStruct
                && declared instanceof RowType row) {
            return row.getFields().stream()
                    .flatMap(
                            f ->
                                    fieldProblem(
                                            name + '.',
                                            struct,
                                            writtenStruct,
                                            List.of(f.getName()),
                                            f.getType())
                                            .stream())
                    .findFirst();
        }
        if (type instanceof ArrayType array && writtenType instanceof ArrayType writtenArray) {
            return typeProblem(
                    name + ".element",
                    array.elementType(),
                    writtenArray.elementType(),
                    children.get(0));
        }
        if (type instanceof MapType map && writtenType instanceof MapType writtenMap) {
            return typeProblem(name + ".key", map.keyType(), writtenMap.keyType(), children.get(0))
                    .or(
                            () ->
                                    typeProblem(
                                            name + ".value",
                                            map.valueType(),
                                            writtenMap.valueType(),
                                            children.get(1)));
        }
        return type.equals(writtenType)
                        || writtenType == PrimitiveType.VOID
                        || TypeWidening.isWidening(writtenType, type)
                ? Optional.empty()
                : Optional.of(
                        "`%s` has type %s, but is read as %s".formatted(name, writtenType, type));
    }

    private boolean isKeptIn(StructField writtenField, StructType plannedParent) {
        return plannedParent.fields().stream().anyMatch(field -> isSameField(field, writtenField));
    }

    private boolean isSameField(StructField field, StructField writtenField) {
        return planned.physicalName(field).equalsIgnoreCase(written.physicalName(writtenField))
                && (planned.mapping() != ColumnMapping.ID
                        || ColumnMapping.fieldId(field)
                                .equals(ColumnMapping.fieldId(writtenField)));
    }
}
