package io.deltaj.log.schema;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.Spelling;
import io.deltaj.common.TableError;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Matches the schema of incoming rows against a table's schema. Fields match by name, in any order
 * or letter case. An incoming type may be narrower than the table's ({@link
 * TypeWidening#isWidening}), and a field may be omitted if it is nullable, has a default or is
 * generated. Nullability is not compared, because writers check each value.
 */
@Internal
public final class SchemaMerger {
    private static final String MERGE = "Set 'sink.schema-evolution' = 'merge'";
    private static final String KEEP_APART =
            "Delta has no type for both. Rename or drop the table's column, and the sink adds it again with the new type.";

    private final String table;
    private final boolean addFields;
    private final boolean widenTypes;
    private final boolean mirrors;

    private SchemaMerger(String table, boolean addFields, boolean widenTypes, boolean mirrors) {
        this.mirrors = mirrors;
        this.table = table;
        this.addFields = addFields;
        this.widenTypes = widenTypes;
    }

    /** Throws {@link DeltaException} unless the rows fit the schema as it is. */
    public static void enforce(String table, StructType schema, StructType incoming) {
        SchemaValidator.checkNames(table, incoming);
        new SchemaMerger(table, false, false, false).struct(schema, incoming, List.of());
    }

    /**
     * Returns the schema with the missing incoming fields appended, and with wider types if {@code
     * widenTypes} is set. The new fields are nullable and have no column ids yet.
     */
    public static StructType merge(
            String table, StructType schema, StructType incoming, boolean widenTypes) {
        return new SchemaMerger(table, true, widenTypes, false).evolve(schema, incoming);
    }

    /**
     * Like {@link #merge}, for a table that mirrors one whose rows nobody can cast. A new field
     * takes its place in the source's order, and two numeric types give a third if that holds both.
     */
    public static StructType mirror(
            String table, StructType schema, StructType source, boolean widenTypes) {
        return new SchemaMerger(table, true, widenTypes, true).evolve(schema, source);
    }

    private StructType evolve(StructType schema, StructType incoming) {
        SchemaValidator.checkNames(table, incoming);
        return UserDefinedTypes.checkUnchanged(table, struct(schema, incoming, List.of()));
    }

    private StructType struct(StructType existing, StructType incoming, List<String> path) {
        Map<String, StructField> unmatched = new LinkedHashMap<>();
        incoming.fields().forEach(field -> unmatched.put(FieldWalker.fold(field.name()), field));
        List<StructField> merged = new ArrayList<>();
        List<StructField> omitted = new ArrayList<>();
        for (StructField field : existing.fields()) {
            StructField match = unmatched.remove(FieldWalker.fold(field.name()));
            if (match == null) {
                omitted.add(field);
                merged.add(field);
            } else {
                DataType type =
                        type(field.type(), match.type(), FieldWalker.child(path, field.name()));
                merged.add(TypeWidening.record(field.withType(type), field.type()));
            }
        }
        for (StructField field : unmatched.values()) {
            if (!addFields) {
                throw unknownField(path, field, omitted);
            }
            merged.add(mirrors ? placeOf(field, incoming, merged) : merged.size(), asAdded(field));
        }
        omitted.forEach(field -> checkOmissible(path, field));
        return new StructType(merged);
    }

    /** Returns the position of the first field that follows a new one in the source, or the end. */
    public static int placeOf(StructField field, StructType source, List<StructField> fields) {
        Map<String, Integer> known = new HashMap<>();
        for (int i = 0; i < fields.size(); i++) {
            known.put(FieldWalker.fold(fields.get(i).name()), i);
        }
        return source.names().stream()
                .skip(source.indexOf(field.name()) + 1L)
                .map(FieldWalker::fold)
                .filter(known::containsKey)
                .findFirst()
                .map(known::get)
                .orElse(fields.size());
    }

    /** Makes a new field nullable at every level, because older files read it as null. */
    private static StructField asAdded(StructField field) {
        return FieldWalker.transform(
                field,
                nested -> {
                    Object comment = nested.metadata().get(FieldKeys.COMMENT);
                    return new StructField(
                            nested.name(),
                            FieldWalker.withNullableParts(nested.type()),
                            true,
                            comment == null ? Map.of() : Map.of(FieldKeys.COMMENT, comment));
                });
    }

    private void checkOmissible(List<String> path, StructField field) {
        if (!field.nullable()
                && !field.metadata().containsKey(FieldKeys.GENERATION_EXPRESSION)
                && !field.metadata().containsKey(FieldKeys.CURRENT_DEFAULT)) {
            throw TableError.of(
                            table,
                            "needs a value for its NOT NULL column %s",
                            FieldWalker.display(FieldWalker.child(path, field.name())))
                    .remedy("%s", mirrors ? "Make it nullable, or drop it" : "Add it to the input");
        }
    }

    private DataType type(DataType existing, DataType incoming, List<String> path) {
        if (existing instanceof StructType old && incoming instanceof StructType now) {
            return struct(old, now, path);
        } else if (existing instanceof ArrayType old && incoming instanceof ArrayType now) {
            return new ArrayType(
                    type(old.elementType(), now.elementType(), FieldWalker.child(path, "element")),
                    old.containsNull());
        } else if (existing instanceof MapType old && incoming instanceof MapType now) {
            return new MapType(
                    type(old.keyType(), now.keyType(), FieldWalker.child(path, "key")),
                    type(old.valueType(), now.valueType(), FieldWalker.child(path, "value")),
                    old.valueContainsNull());
        } else if (existing.equals(incoming)
                || incoming == PrimitiveType.VOID
                || TypeWidening.isWidening(incoming, existing)) {
            return existing;
        } else if (existing == PrimitiveType.VOID) {
            return insteadOfVoid(incoming, path);
        }
        return widened(existing, incoming, path);
    }

    private DataType insteadOfVoid(DataType incoming, List<String> path) {
        if (addFields) {
            return asAdded(new StructField("", incoming, true)).type();
        }
        // Flink shows a void column as a string; the writer accepts only nulls in it.
        if (incoming == PrimitiveType.STRING) {
            return PrimitiveType.VOID;
        }
        throw mismatch(PrimitiveType.VOID, incoming, path, MERGE + " to give it that type.");
    }

    private DataType widened(DataType existing, DataType incoming, List<String> path) {
        Optional<DataType> wider =
                existing instanceof DecimalType old && incoming instanceof DecimalType now
                        ? TypeWidening.covering(old, now)
                        : Optional.of(incoming).filter(t -> TypeWidening.isWidening(existing, t));
        if (mirrors) {
            wider = wider.or(() -> TypeWidening.holdingBoth(existing, incoming));
        }
        if (wider.isEmpty()) {
            throw mismatch(
                    existing,
                    incoming,
                    path,
                    mirrors ? KEEP_APART : "Cast the input to the table's type.");
        }
        if (!widenTypes) {
            String remedy =
                    addFields
                            ? "Set the table property 'delta.enableTypeWidening' = 'true'"
                            : MERGE + " and the table property 'delta.enableTypeWidening' = 'true'";
            throw mismatch(
                    existing,
                    incoming,
                    path,
                    remedy + (mirrors ? " to widen it." : " to widen it, or cast the input."));
        }
        return wider.get();
    }

    private DeltaException mismatch(
            DataType existing, DataType incoming, List<String> path, String remedy) {
        return TableError.of(
                        table,
                        "has column %s of type %s, but the input has %s",
                        FieldWalker.display(path),
                        existing,
                        incoming)
                .remedy("%s", remedy);
    }

    private DeltaException unknownField(
            List<String> path, StructField field, List<StructField> omitted) {
        String hint =
                Spelling.nearest(field.name(), new StructType(omitted).names())
                        .map(name -> " The nearest column that the input lacks is `" + name + "`.")
                        .orElse("");
        return TableError.of(
                        table,
                        "has no column %s",
                        FieldWalker.display(FieldWalker.child(path, field.name())))
                .remedy("%s to add it.%s", MERGE, hint);
    }
}
