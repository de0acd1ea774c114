package io.deltaj.log.schema;

import io.deltaj.common.Internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Keeps NOT NULL only where it means the same to Flink and to Spark: on a column, and on a field
 * whose enclosing structs are all NOT NULL.
 *
 * <p>Spark refuses a schema with NOT NULL inside an array's element or a map's key or value, and
 * does not enforce it on the element or value itself. On a field of a nullable struct, Spark takes
 * it to forbid a null struct too.
 */
@Internal
public final class NotNullRules {
    private final ColumnMapping oldMapping;
    private final ColumnMapping newMapping;

    private NotNullRules(ColumnMapping oldMapping, ColumnMapping newMapping) {
        this.oldMapping = oldMapping;
        this.newMapping = newMapping;
    }

    /** Returns a new table's schema without the NOT NULLs on which Flink and Spark disagree. */
    public static StructType relax(StructType schema) {
        return new NotNullRules(ColumnMapping.NONE, ColumnMapping.NONE)
                .struct(StructType.of(), false, schema, false);
    }

    /**
     * Does the same for a changed schema, but keeps each NOT NULL that the table already has and
     * that Spark accepts, because a Spark user may rely on it as a constraint.
     */
    public static StructType relax(TableColumns before, TableColumns after) {
        return new NotNullRules(before.mapping(), after.mapping())
                .struct(before.schema(), false, after.schema(), false);
    }

    /** Returns the paths of the NOT NULL fields of nullable structs, outside arrays and maps. */
    public static List<List<String>> inNullableStructs(StructType schema) {
        List<List<String>> paths = new ArrayList<>();
        collect(schema, List.of(), false, paths);
        return paths;
    }

    private static void collect(
            StructType struct, List<String> path, boolean mayBeNull, List<List<String>> found) {
        for (StructField field : struct.fields()) {
            if (mayBeNull && !field.nullable()) {
                found.add(FieldWalker.child(path, field.name()));
            } else if (field.type() instanceof StructType nested
                    && !UserDefinedTypes.isUserType(field)) {
                // Spark does not look inside a user-defined type.
                collect(nested, FieldWalker.child(path, field.name()), field.nullable(), found);
            }
        }
    }

    /**
     * Relaxes the fields of one struct.
     *
     * @param couldBeNull whether this struct or an enclosing one was nullable before the change
     * @param mayBeNull whether this struct or an enclosing one is nullable after the change
     */
    private StructType struct(
            StructType before, boolean couldBeNull, StructType after, boolean mayBeNull) {
        List<StructField> fields = new ArrayList<>(after.size());
        for (StructField field : after.fields()) {
            if (field.nullable() && !isNested(field.type())) {
                fields.add(field);
                continue;
            }
            Optional<StructField> old = counterpart(before, field);
            boolean wasNotNull = couldBeNull && old.filter(f -> !f.nullable()).isPresent();
            boolean nullable = field.nullable() || (mayBeNull && !wasNotNull);
            DataType oldType = old.map(StructField::type).orElse(PrimitiveType.VOID);
            DataType type =
                    field.type() instanceof StructType nested
                            ? struct(
                                    oldType instanceof StructType was ? was : StructType.of(),
                                    couldBeNull || old.filter(StructField::nullable).isPresent(),
                                    nested,
                                    mayBeNull || nullable)
                            : collection(oldType, field.type());
            fields.add(field.withType(type).withNullable(nullable));
        }
        return new StructType(fields);
    }

    private Optional<StructField> counterpart(StructType before, StructField field) {
        String name = newMapping.physicalName(field);
        return before.fields().stream()
                .filter(old -> oldMapping.physicalName(old).equals(name))
                .findFirst();
    }

    private static boolean isNested(DataType type) {
        return type instanceof StructType || type instanceof ArrayType || type instanceof MapType;
    }

    private static DataType collection(DataType before, DataType after) {
        if (after instanceof ArrayType array) {
            boolean wasNotNull = before instanceof ArrayType old && !old.containsNull();
            return new ArrayType(
                    allNullable(array.elementType()), array.containsNull() || !wasNotNull);
        } else if (after instanceof MapType map) {
            boolean wasNotNull = before instanceof MapType old && !old.valueContainsNull();
            return new MapType(
                    allNullable(map.keyType()),
                    allNullable(map.valueType()),
                    map.valueContainsNull() || !wasNotNull);
        }
        return after;
    }

    private static DataType allNullable(DataType type) {
        return FieldWalker.transform(
                        new StructField("", type, true),
                        field ->
                                field.withType(FieldWalker.withNullableParts(field.type()))
                                        .withNullable(true))
                .type();
    }
}
