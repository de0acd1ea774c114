package io.deltaj.log.schema;

import io.deltaj.common.Internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The type changes that need no rewrite of data files, and their history in {@code
 * delta.typeChanges}.
 */
@Internal
public final class TypeWidening {
    private static final List<PrimitiveType> INTEGERS =
            List.of(
                    PrimitiveType.BYTE,
                    PrimitiveType.SHORT,
                    PrimitiveType.INTEGER,
                    PrimitiveType.LONG);
    private static final String FROM = "fromType";
    private static final String TO = "toType";

    private TypeWidening() {}

    /** Returns whether the protocol lets {@code from} become the different type {@code to}. */
    public static boolean isWidening(DataType from, DataType to) {
        int rank = from instanceof PrimitiveType primitive ? INTEGERS.indexOf(primitive) : -1;
        if (to instanceof DecimalType wide) {
            if (from instanceof DecimalType narrow) {
                return !narrow.equals(wide) && holds(wide, narrow.precision(), narrow.scale());
            }
            return rank >= 0 && holds(wide, from == PrimitiveType.LONG ? 20 : 10, 0);
        }
        if (to == PrimitiveType.DOUBLE) {
            return from == PrimitiveType.FLOAT || (rank >= 0 && from != PrimitiveType.LONG);
        }
        if (to == PrimitiveType.TIMESTAMP_NTZ) {
            return from == PrimitiveType.DATE;
        }
        return rank >= 0 && to instanceof PrimitiveType wide && INTEGERS.indexOf(wide) > rank;
    }

    private static boolean holds(DecimalType wide, int precision, int scale) {
        return wide.scale() >= scale && wide.precision() - wide.scale() >= precision - scale;
    }

    /** Returns the narrowest decimal that holds both, if there is one. */
    public static Optional<DataType> covering(DecimalType one, DecimalType other) {
        int scale = Math.max(one.scale(), other.scale());
        int whole = Math.max(one.precision() - one.scale(), other.precision() - other.scale());
        return whole + scale <= DecimalType.MAX_PRECISION
                ? Optional.of(new DecimalType(whole + scale, scale))
                : Optional.empty();
    }

    /**
     * Returns a type to which two numeric types both widen, for two of which neither holds the
     * other.
     */
    public static Optional<DataType> holdingBoth(DataType one, DataType other) {
        if (isWidening(one, PrimitiveType.DOUBLE) && isWidening(other, PrimitiveType.DOUBLE)) {
            return Optional.of(PrimitiveType.DOUBLE);
        }
        return asDecimal(one).flatMap(a -> asDecimal(other).flatMap(b -> covering(a, b)));
    }

    private static Optional<DecimalType> asDecimal(DataType type) {
        if (type instanceof DecimalType decimal) {
            return Optional.of(decimal);
        }
        return Stream.of(new DecimalType(10, 0), new DecimalType(20, 0))
                .filter(decimal -> isWidening(type, decimal))
                .findFirst();
    }

    /**
     * Adds to each field's history the widening between two schemas, unless {@code after} records
     * it already.
     */
    public static StructType recordAll(StructType before, StructType after, ColumnMapping mapping) {
        Map<String, StructField> earlier = new HashMap<>();
        before.fields().forEach(field -> earlier.put(mapping.physicalName(field), field));
        List<StructField> fields = new ArrayList<>();
        for (StructField field : after.fields()) {
            StructField old = earlier.get(mapping.physicalName(field));
            if (old == null) {
                fields.add(field);
                continue;
            }
            StructField now = field.withType(recordInside(old.type(), field.type(), mapping));
            if (history(now).isEmpty() && !history(old).isEmpty()) {
                now = now.withMetadata(FieldKeys.TYPE_CHANGES, history(old));
            }
            fields.add(history(now).equals(history(old)) ? record(now, old.type()) : now);
        }
        return new StructType(fields);
    }

    private static DataType recordInside(DataType before, DataType after, ColumnMapping mapping) {
        if (before instanceof StructType old && after instanceof StructType now) {
            return recordAll(old, now, mapping);
        } else if (before instanceof ArrayType old && after instanceof ArrayType now) {
            return new ArrayType(
                    recordInside(old.elementType(), now.elementType(), mapping),
                    now.containsNull());
        } else if (before instanceof MapType old && after instanceof MapType now) {
            return new MapType(
                    recordInside(old.keyType(), now.keyType(), mapping),
                    recordInside(old.valueType(), now.valueType(), mapping),
                    now.valueContainsNull());
        }
        return after;
    }

    /**
     * Appends the widenings from {@code before} to the field's type to the field's history. Fields
     * of nested structs keep their own history.
     */
    static StructField record(StructField field, DataType before) {
        List<Object> changes = new ArrayList<>(history(field));
        int known = changes.size();
        collect(before, field.type(), List.of(), changes);
        return changes.size() == known
                ? field
                : field.withMetadata(FieldKeys.TYPE_CHANGES, changes);
    }

    private static void collect(DataType from, DataType to, List<String> path, List<Object> out) {
        if (from instanceof ArrayType old && to instanceof ArrayType now) {
            collect(old.elementType(), now.elementType(), FieldWalker.child(path, "element"), out);
        } else if (from instanceof MapType old && to instanceof MapType now) {
            collect(old.keyType(), now.keyType(), FieldWalker.child(path, "key"), out);
            collect(old.valueType(), now.valueType(), FieldWalker.child(path, "value"), out);
        } else if (isWidening(from, to)) {
            Map<String, Object> change = new LinkedHashMap<>();
            change.put(FROM, from.toString());
            change.put(TO, to.toString());
            if (!path.isEmpty()) {
                change.put("fieldPath", String.join(".", path));
            }
            out.add(change);
        }
    }

    /** Describes the first recorded change of a field's type that a reader cannot apply. */
    public static Optional<String> unsupportedChange(StructField field) {
        for (Object entry : history(field)) {
            if (!(entry instanceof Map<?, ?> change)) {
                return Optional.of(String.valueOf(entry));
            }
            String from = String.valueOf(change.get(FROM));
            String to = String.valueOf(change.get(TO));
            if (!canRead(from, to)) {
                return Optional.of(from + " to " + to);
            }
        }
        return Optional.empty();
    }

    private static boolean canRead(String from, String to) {
        // Spark records changes among CHAR, VARCHAR and STRING, which files store alike.
        if (isText(from) && isText(to)) {
            return true;
        }
        try {
            DataType narrow = SchemaJson.named(from);
            return narrow == PrimitiveType.VOID || isWidening(narrow, SchemaJson.named(to));
        } catch (IllegalArgumentException unknownType) {
            return false;
        }
    }

    private static boolean isText(String type) {
        return type.startsWith("string") || type.startsWith("char(") || type.startsWith("varchar(");
    }

    private static List<?> history(StructField field) {
        return field.metadata().get(FieldKeys.TYPE_CHANGES) instanceof List<?> changes
                ? changes
                : List.of();
    }
}
