package io.deltaj.flink.sink.plan;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.Fields;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells whether files written for one metadata can be committed under another as they are. Added
 * nullable columns, renames under column mapping, comments and most properties make no difference.
 */
final class LayoutCheck {
    /** The field metadata that restricts the values a writer may store. */
    private static final List<String> RULES =
            List.of(
                    FieldKeys.INVARIANTS,
                    FieldKeys.GENERATION_EXPRESSION,
                    FieldKeys.IDENTITY_START,
                    FieldKeys.CHAR_TYPE);

    private LayoutCheck() {}

    static boolean fits(Metadata written, Metadata table) {
        if (written.equals(table)) {
            return true;
        }
        ColumnMapping mapping = ColumnMapping.of(table.configuration());
        return mapping == ColumnMapping.of(written.configuration())
                && partitions(written, mapping).equals(partitions(table, mapping))
                && constraints(written).containsAll(constraints(table))
                && structFits(mapping.physical(written.schema()), mapping.physical(table.schema()));
    }

    private static Set<String> partitions(Metadata metadata, ColumnMapping mapping) {
        return metadata.partitionColumns().stream()
                .map(name -> mapping.physicalName(metadata.schema().find(name).orElseThrow()))
                .collect(Collectors.toSet());
    }

    private static Set<String> constraints(Metadata metadata) {
        return metadata.configuration().entrySet().stream()
                .filter(
                        property ->
                                property.getKey()
                                        .toLowerCase(Locale.ROOT)
                                        .startsWith(TableProperty.CONSTRAINT_PREFIX))
                .map(Map.Entry::getValue)
                .collect(Collectors.toSet());
    }

    private static boolean structFits(StructType written, StructType table) {
        Map<String, StructField> unwritten = new HashMap<>();
        table.fields().forEach(field -> unwritten.put(field.name(), field));
        for (StructField field : written.fields()) {
            StructField now = unwritten.remove(field.name());
            if (now == null || !fieldFits(field, now)) {
                return false;
            }
        }
        return unwritten.values().stream().allMatch(LayoutCheck::acceptsAbsence);
    }

    private static boolean acceptsAbsence(StructField field) {
        return field.nullable()
                && Fields.first(
                                StructType.of(field),
                                part -> RULES.stream().anyMatch(part.metadata()::containsKey))
                        .isEmpty();
    }

    private static boolean fieldFits(StructField written, StructField table) {
        for (String rule : RULES) {
            Object required = table.metadata().get(rule);
            if (required != null && !required.equals(written.metadata().get(rule))) {
                return false;
            }
        }
        return ColumnMapping.fieldId(written).equals(ColumnMapping.fieldId(table))
                && (table.nullable() || !written.nullable())
                && typeFits(written.type(), table.type());
    }

    private static boolean typeFits(DataType written, DataType table) {
        if (written instanceof StructType old && table instanceof StructType now) {
            return structFits(old, now);
        } else if (written instanceof ArrayType old && table instanceof ArrayType now) {
            return (now.containsNull() || !old.containsNull())
                    && typeFits(old.elementType(), now.elementType());
        } else if (written instanceof MapType old && table instanceof MapType now) {
            return (now.valueContainsNull() || !old.valueContainsNull())
                    && typeFits(old.keyType(), now.keyType())
                    && typeFits(old.valueType(), now.valueType());
        }
        return written.equals(table);
    }
}
