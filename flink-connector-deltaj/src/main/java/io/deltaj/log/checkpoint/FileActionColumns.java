package io.deltaj.log.checkpoint;

import static io.deltaj.log.json.JsonFields.required;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.vector.MapVector;
import io.deltaj.parquet.vector.StructVector;

import org.jspecify.annotations.Nullable;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One batch of a checkpoint's {@code add} or {@code remove} column, read row by row. */
final class FileActionColumns {
    private final StructVector action;
    private final Map<String, ColumnVector> columns = new HashMap<>();

    FileActionColumns(Field field, ColumnVector vector) {
        this.action = (StructVector) vector;
        List<Field> children = CheckpointSchema.children(field);
        for (int i = 0; i < children.size(); i++) {
            columns.put(children.get(i).name(), action.child(i));
        }
    }

    boolean has(int row) {
        return !action.isNull(row);
    }

    Map<String, String> partitionValues(int row) {
        return textMap(columns.get("partitionValues"), row);
    }

    AddFile add(int row, Map<String, String> partitionValues) {
        return new AddFile(
                required(text(columns.get("path"), row), "path"),
                partitionValues,
                required(number(columns.get("size"), row), "size"),
                Objects.requireNonNullElse(number(columns.get("modificationTime"), row), 0L),
                flag(columns.get("dataChange"), row),
                text(columns.get(CheckpointSchema.STATS), row),
                textMap(columns.get("tags"), row),
                vector(row),
                number(columns.get("baseRowId"), row),
                number(columns.get("defaultRowCommitVersion"), row),
                text(columns.get("clusteringProvider"), row));
    }

    RemoveFile remove(int row) {
        return new RemoveFile(
                required(text(columns.get("path"), row), "path"),
                number(columns.get("deletionTimestamp"), row),
                flag(columns.get("dataChange"), row),
                flag(columns.get("extendedFileMetadata"), row),
                partitionValues(row),
                number(columns.get("size"), row),
                null,
                Map.of(),
                vector(row),
                number(columns.get("baseRowId"), row),
                number(columns.get("defaultRowCommitVersion"), row));
    }

    private @Nullable DeletionVectorDescriptor vector(int row) {
        if (!(columns.get("deletionVector") instanceof StructVector vector) || vector.isNull(row)) {
            return null;
        }
        return new DeletionVectorDescriptor(
                required(text(vector.child(0), row), "storageType"),
                required(text(vector.child(1), row), "pathOrInlineDv"),
                smallNumber(vector.child(2), row),
                required(smallNumber(vector.child(3), row), "sizeInBytes"),
                required(number(vector.child(4), row), "cardinality"));
    }

    private static @Nullable String text(@Nullable ColumnVector column, int row) {
        return column instanceof BytesVector texts && !texts.isNull(row)
                ? texts.getString(row)
                : null;
    }

    private static @Nullable Long number(@Nullable ColumnVector column, int row) {
        return column instanceof LongVector longs && !longs.isNull(row) ? longs.get(row) : null;
    }

    private static @Nullable Integer smallNumber(ColumnVector column, int row) {
        return column instanceof IntVector ints && !ints.isNull(row) ? ints.get(row) : null;
    }

    private static boolean flag(@Nullable ColumnVector column, int row) {
        return column instanceof BooleanVector flags && !flags.isNull(row) && flags.get(row);
    }

    private static Map<String, String> textMap(@Nullable ColumnVector column, int row) {
        if (!(column instanceof MapVector map) || map.isNull(row) || map.length(row) == 0) {
            return Collections.emptyMap();
        }
        int start = map.start(row);
        if (map.length(row) == 1) {
            return Collections.singletonMap(
                    required(text(map.keys(), start), "key"), text(map.values(), start));
        }
        Map<String, String> texts = new LinkedHashMap<>();
        for (int i = start; i < start + map.length(row); i++) {
            texts.put(required(text(map.keys(), i), "key"), text(map.values(), i));
        }
        return Collections.unmodifiableMap(texts);
    }
}
