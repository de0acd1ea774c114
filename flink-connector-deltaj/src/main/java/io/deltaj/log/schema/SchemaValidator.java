package io.deltaj.log.schema;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.Spelling;
import io.deltaj.common.TableError;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Checks that every engine can use a table with a given schema. */
@Internal
public final class SchemaValidator {
    /**
     * Names are keys in the JSON of partition values and statistics, and the JSON parser limits
     * their length.
     */
    private static final int MAX_NAME_LENGTH = 10_000;

    private static final String SPECIAL_CHARACTERS = " ,;{}()\n\t=";

    private SchemaValidator() {}

    /** Checks a schema that is about to be committed. */
    public static void check(
            String table, StructType schema, List<String> partitionColumns, ColumnMapping mapping) {
        if (schema.size() == 0) {
            throw refusal(table, "it has no columns", "Declare at least one.");
        }
        checkNames(table, schema);
        checkPartitionColumns(table, schema, partitionColumns);
        if (mapping != ColumnMapping.NONE) {
            checkMapped(table, schema, mapping);
        }
    }

    /**
     * Refuses a schema that nests too deeply. Call it before any code that recurses over the
     * schema.
     */
    public static void checkDepth(String table, StructType schema) {
        for (StructField column : schema.fields()) {
            if (SchemaJson.nestsDeeper(column.type(), SchemaJson.MAX_DEPTH - 1)) {
                throw tooDeep(table, column.name());
            }
        }
    }

    public static DeltaException tooDeep(String table, String column) {
        return refusal(
                table,
                "column `%.100s` nests deeper than the limit of %d levels"
                        .formatted(column, SchemaJson.MAX_DEPTH),
                "Flatten it.");
    }

    /** Checks a schema for a table without column mapping. */
    public static void checkPlainNames(String table, StructType schema) {
        Optional<List<String>> special = firstSpecialName(schema);
        if (special.isPresent()) {
            throw refusal(
                    table,
                    "the name of column %s has a space or one of ,;{}()= in it"
                            .formatted(FieldWalker.display(special.get())),
                    "Set the table property 'delta.columnMapping.mode' = 'name', or rename it.");
        }
    }

    /** Returns the first field whose name only a table with column mapping may have. */
    public static Optional<List<String>> firstSpecialName(StructType schema) {
        return FieldWalker.first(
                schema,
                field -> field.name().chars().anyMatch(c -> SPECIAL_CHARACTERS.indexOf(c) >= 0));
    }

    /**
     * Checks that each field has a name, and that siblings' names differ in more than letter case.
     */
    public static void checkNames(String table, StructType schema) {
        checkDepth(table, schema);
        Set<List<String>> seen = new HashSet<>();
        FieldWalker.forEach(
                schema,
                (path, field) -> {
                    if (field.name().isEmpty()) {
                        throw refusal(table, "a column has an empty name", "Give it one.");
                    }
                    if (field.name().length() > MAX_NAME_LENGTH) {
                        throw refusal(
                                table,
                                "the name `%.100s...` is over the limit of %d characters"
                                        .formatted(field.name(), MAX_NAME_LENGTH),
                                "Shorten it.");
                    }
                    if (!seen.add(FieldWalker.foldPath(path))) {
                        throw refusal(
                                table,
                                "column " + FieldWalker.display(path) + " occurs twice",
                                "Names must differ in more than letter case.");
                    }
                });
    }

    private static void checkPartitionColumns(String table, StructType schema, List<String> names) {
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            Optional<StructField> column = schema.find(name);
            if (column.isEmpty()) {
                throw refusal(
                        table,
                        "the partition column `" + name + "` is not among its columns",
                        "Did you mean `%s`?"
                                .formatted(Spelling.nearest(name, schema.names()).orElse("")));
            }
            if (!seen.add(FieldWalker.fold(name))) {
                throw refusal(table, "`" + name + "` partitions it twice", "Name it once.");
            }
            DataType type = column.get().type();
            if (!(type instanceof PrimitiveType
                            || type instanceof DecimalType
                            || type instanceof IntervalType)
                    || type == PrimitiveType.VARIANT
                    || type == PrimitiveType.VOID) {
                throw refusal(
                        table,
                        "the partition column `" + name + "` has type " + type,
                        "Partition by a number, string, binary, boolean, date or timestamp.");
            }
        }
        if (names.size() == schema.size()) {
            throw refusal(
                    table, "every column is a partition column", "Leave one for the data files.");
        }
    }

    private static void checkMapped(String table, StructType schema, ColumnMapping mapping) {
        Set<Integer> ids = new HashSet<>();
        FieldWalker.forEach(
                schema,
                (path, field) -> {
                    if (!UserDefinedTypes.isInside(field)
                            && !ids.add(ColumnMapping.fieldId(field).orElse(0))) {
                        throw refusal(
                                table,
                                "column " + FieldWalker.display(path) + " has the id of another",
                                "Leave ids out of new columns; they are assigned.");
                    }
                });
        checkNames(table, mapping.physical(schema));
    }

    /**
     * Refuses a schema that has more interval columns than the table had. Spark reads and writes
     * existing interval columns, but refuses to commit a schema that has one.
     */
    public static void checkNoIntervalAdded(String table, StructType before, StructType after) {
        List<List<String>> existing = intervalPaths(before);
        List<List<String>> added = intervalPaths(after);
        if (added.size() > existing.size()) {
            added.removeAll(existing);
            throw TableError.of(
                            table,
                            "cannot get the INTERVAL column %s: Spark could no longer alter the table",
                            FieldWalker.display(added.get(0)))
                    .remedy("Store its length as a BIGINT");
        }
    }

    private static List<List<String>> intervalPaths(StructType schema) {
        return FieldWalker.paths(schema, field -> holdsInterval(field.type()));
    }

    private static boolean holdsInterval(DataType type) {
        if (type instanceof ArrayType array) {
            return holdsInterval(array.elementType());
        } else if (type instanceof MapType map) {
            return holdsInterval(map.keyType()) || holdsInterval(map.valueType());
        }
        return type instanceof IntervalType;
    }

    /**
     * Checks that Parquet can hold rows of this schema. Void fields are not stored, and every
     * struct needs a stored field.
     */
    public static void checkStorable(String table, StructType schema) {
        Optional<List<String>> column =
                FieldWalker.first(schema, field -> !isStorable(field.type()));
        if (column.isPresent() || !isStorable(schema)) {
            throw TableError.cannot(
                            "write rows to",
                            table,
                            "%s is empty or void where a file needs a value",
                            column.map(FieldWalker::display).orElse("its schema"))
                    .remedy("Give it another type with ALTER TABLE");
        }
    }

    private static boolean isStorable(DataType type) {
        if (type instanceof StructType struct) {
            return struct.fields().stream().anyMatch(field -> field.type() != PrimitiveType.VOID);
        }
        return !(type instanceof ArrayType || type instanceof MapType)
                || !FieldWalker.anyType(
                        type,
                        inner ->
                                inner == PrimitiveType.VOID
                                        || (inner instanceof StructType row && row.size() == 0));
    }

    private static DeltaException refusal(String table, String cause, String remedy) {
        return TableError.of(table, "cannot have this schema: %s", cause).remedy("%s", remedy);
    }
}
