package io.deltaj.log.checkpoint;

import io.deltaj.log.schema.ParquetSchemas;
import io.deltaj.log.schema.VectorValues;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.StructVector;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts between column vectors and the plain values of {@code ActionFields}, in which a struct
 * is a map by field name.
 */
final class PlainVectors {
    private PlainVectors() {}

    /**
     * Reads a struct. Like parsed JSON, the result has no null fields and holds integers as longs.
     */
    static Map<String, Object> getStruct(ColumnVector vector, FieldType type, int row) {
        List<Field> fields = ((FieldType.Struct) type).fields();
        Map<String, Object> values = new LinkedHashMap<>();
        for (int i = 0; i < fields.size(); i++) {
            ColumnVector child = ((StructVector) vector).child(i);
            if (!child.isNull(row)) {
                values.put(fields.get(i).name(), get(child, fields.get(i).type(), row));
            }
        }
        return values;
    }

    private static @Nullable Object get(ColumnVector vector, FieldType type, int row) {
        if (type instanceof FieldType.Struct) {
            return getStruct(vector, type, row);
        } else if (vector instanceof IntVector ints && type != FieldType.Simple.DATE) {
            return (long) ints.get(row);
        }
        return VectorValues.get(vector, ParquetSchemas.dataType(type), row);
    }

    /** Appends a value. Map entries that match no field of the struct are dropped. */
    static void append(ColumnVector vector, FieldType type, @Nullable Object value) {
        if (value == null) {
            vector.appendNull();
        } else if (type == FieldType.Simple.STRING) {
            ((BytesVector) vector).append((String) value);
        } else if (type instanceof FieldType.Struct struct) {
            StructVector children = (StructVector) vector;
            for (int i = 0; i < struct.fields().size(); i++) {
                Field field = struct.fields().get(i);
                append(children.child(i), field.type(), ((Map<?, ?>) value).get(field.name()));
            }
            children.endRow();
        } else {
            VectorValues.append(vector, ParquetSchemas.dataType(type), value);
        }
    }
}
