package io.deltaj.flink.sink.committable;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The table definition that data files were written for. It is stored with the files until they are
 * committed, because the table and even the job may have changed by then.
 *
 * @param metadata the metadata that the writer expected the table to have after the commit
 * @param supplied the columns and nested fields that the input had values for, in the table's types
 * @param evolved whether that metadata had columns or types that the table still lacked
 */
@Internal
public record WrittenLayout(Metadata metadata, StructType supplied, boolean evolved) {

    public static WrittenLayout of(Metadata metadata, StructType input, boolean evolved) {
        return new WrittenLayout(metadata, select(metadata.schema(), input), evolved);
    }

    private static StructType select(StructType table, StructType input) {
        Map<String, DataType> inputTypes = new HashMap<>();
        input.fields()
                .forEach(field -> inputTypes.put(FieldWalker.fold(field.name()), field.type()));
        List<StructField> selected = new ArrayList<>();
        for (StructField field : table.fields()) {
            DataType given = inputTypes.get(FieldWalker.fold(field.name()));
            if (given != null) {
                Object comment = field.metadata().get(FieldKeys.COMMENT);
                selected.add(
                        new StructField(
                                field.name(),
                                selectInside(field.type(), given),
                                field.nullable(),
                                comment == null ? Map.of() : Map.of(FieldKeys.COMMENT, comment)));
            }
        }
        return new StructType(selected);
    }

    private static DataType selectInside(DataType table, DataType input) {
        if (table instanceof StructType struct && input instanceof StructType given) {
            return select(struct, given);
        } else if (table instanceof ArrayType array && input instanceof ArrayType given) {
            return new ArrayType(
                    selectInside(array.elementType(), given.elementType()), array.containsNull());
        } else if (table instanceof MapType map && input instanceof MapType given) {
            return new MapType(
                    selectInside(map.keyType(), given.keyType()),
                    selectInside(map.valueType(), given.valueType()),
                    map.valueContainsNull());
        }
        return input == PrimitiveType.VOID ? input : table;
    }
}
