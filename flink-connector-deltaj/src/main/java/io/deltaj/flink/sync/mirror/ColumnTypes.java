package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.SchemaValidator;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TypeWidening;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** Chooses the types that a table's columns should have for a source's. */
final class ColumnTypes {
    /** Delta cannot make a BIGINT a DOUBLE. This is its widest type with room for a fraction. */
    private static final DecimalType WHOLE_AND_FRACTION = new DecimalType(38, 18);

    private ColumnTypes() {}

    /** Returns a source's columns in Delta's types, or refuses them as bad input. */
    static StructType columnsOf(TableRef table, SourceSchema schema) {
        return BadInput.check(
                table,
                Reason.SCHEMA,
                () -> {
                    StructType columns = TypeMapping.toDelta(table.location(), schema.rowType());
                    SchemaValidator.checkNames(table.toString(), columns);
                    return columns;
                });
    }

    static StructField nullable(StructField column) {
        StructType nested =
                FieldWalker.transform(
                        StructType.of(column),
                        field ->
                                field.withNullable(true)
                                        .withType(FieldWalker.withNullableParts(field.type())));
        return nested.get(0);
    }

    static StructType ofNewTable(StructType source) {
        return extend(StructType.of(), source, column -> false, false);
    }

    /**
     * Returns the table's columns, and those that only the source has, in its order. A type that
     * Delta cannot widen stays, and so does every NOT NULL.
     *
     * @param widens which columns may get wider types
     * @param inferred whether the source's types only stand for one row's values
     */
    static StructType extend(
            StructType table, StructType source, Predicate<String> widens, boolean inferred) {
        NameIndex inSource = new NameIndex(source.names());
        NameIndex inTable = new NameIndex(table.names());
        List<StructField> fields = new ArrayList<>();
        for (StructField field : table.fields()) {
            int position = inSource.of(field.name());
            fields.add(
                    position < 0
                            ? field
                            : field.withType(
                                    extend(
                                            field.type(),
                                            source.get(position).type(),
                                            widens.test(field.name()),
                                            inferred)));
        }
        for (StructField field : source.fields()) {
            DataType type = inTable.of(field.name()) < 0 ? added(field.type()) : null;
            if (type != null) {
                fields.add(
                        table.size() == 0
                                ? fields.size()
                                : SchemaMerger.placeOf(field, source, fields),
                        field.withType(type).withNullable(true));
            }
        }
        return new StructType(fields);
    }

    private static DataType extend(
            DataType table, DataType source, boolean widens, boolean inferred) {
        if (table instanceof StructType old && source instanceof StructType now) {
            return extend(old, now, field -> widens, inferred);
        } else if (table instanceof ArrayType old && source instanceof ArrayType now) {
            return new ArrayType(
                    extend(old.elementType(), now.elementType(), widens, inferred),
                    old.containsNull());
        } else if (table instanceof MapType old && source instanceof MapType now) {
            return new MapType(
                    extend(old.keyType(), now.keyType(), widens, inferred),
                    extend(old.valueType(), now.valueType(), widens, inferred),
                    old.valueContainsNull());
        } else if (table == PrimitiveType.VOID) {
            return Objects.requireNonNullElse(added(source), table);
        }
        return widens ? wider(table, source, inferred) : table;
    }

    private static DataType wider(DataType table, DataType source, boolean inferred) {
        if (table.equals(source) || TypeWidening.isWidening(source, table)) {
            return table;
        } else if (TypeWidening.isWidening(table, source)) {
            return source;
        }
        DataType values = inferred && source == PrimitiveType.DOUBLE ? WHOLE_AND_FRACTION : source;
        return TypeWidening.holdingBoth(table, values).orElse(table);
    }

    /** Returns the type of a new field, or null if the source has shown nothing but null in it. */
    private static @Nullable DataType added(DataType source) {
        if (source instanceof StructType struct) {
            StructType typed = ofNewTable(struct);
            return typed.size() == 0 ? null : typed;
        } else if (source instanceof ArrayType array) {
            return new ArrayType(addedPart(array.elementType()), true);
        } else if (source instanceof MapType map) {
            return new MapType(addedPart(map.keyType()), addedPart(map.valueType()), true);
        }
        return source == PrimitiveType.VOID ? null : source;
    }

    /** An empty array is a value, so its column cannot wait for an element. */
    private static DataType addedPart(DataType source) {
        return Objects.requireNonNullElse(added(source), PrimitiveType.STRING);
    }
}
