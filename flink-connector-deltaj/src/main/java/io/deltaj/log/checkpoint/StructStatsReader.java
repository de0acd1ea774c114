package io.deltaj.log.checkpoint;

import io.deltaj.log.files.LogDirectory;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.StructVector;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Reads {@code add.stats_parsed} as JSON, for rows that lack JSON statistics. That struct has many
 * columns, so it is opened only when the first such row needs it.
 */
final class StructStatsReader implements AutoCloseable {
    private final LogDirectory log;
    private final Location location;
    private final @Nullable Field stats;
    private @Nullable ActionColumnReader reader;
    private @Nullable ColumnBatch batch;

    StructStatsReader(LogDirectory log, Location location, List<Field> storedColumns) {
        this.log = log;
        this.location = location;
        this.stats =
                struct(storedColumns, CheckpointSchema.ADD.name())
                        .flatMap(
                                add ->
                                        struct(
                                                CheckpointSchema.children(add),
                                                CheckpointSchema.PARSED_STATS))
                        .flatMap(StructStatsReader::printable)
                        .orElse(null);
    }

    private static Optional<Field> struct(List<Field> fields, String name) {
        return fields.stream()
                .filter(
                        field ->
                                field.name().equals(name)
                                        && field.type() instanceof FieldType.Struct)
                .findFirst();
    }

    private static Optional<Field> printable(Field field) {
        if (!(field.type() instanceof FieldType.Struct struct)) {
            return StructStatsJson.hasJsonForm(field.type())
                    ? Optional.of(field)
                    : Optional.empty();
        }
        List<Field> kept = new ArrayList<>();
        struct.fields().forEach(child -> printable(child).ifPresent(kept::add));
        return kept.isEmpty()
                ? Optional.empty()
                : Optional.of(Field.optional(field.name(), new FieldType.Struct(kept)));
    }

    /**
     * Returns the statistics of a checkpoint row, or null. Rows must be requested in ascending
     * order.
     */
    @Nullable String jsonAt(long fileRow, String dataFile) {
        if (stats == null) {
            return null;
        }
        if (reader == null) {
            Field path = CheckpointSchema.children(CheckpointSchema.ADD).get(0);
            Field add = CheckpointSchema.struct(CheckpointSchema.ADD.name(), path, stats);
            reader = new ActionColumnReader(log, location, fileRow, List.of(add));
        }
        while (batch == null || batch.firstRowIndex() + batch.size() <= fileRow) {
            batch = reader.next();
            if (batch == null) {
                throw new IllegalArgumentException("its columns differ in length");
            }
        }
        int row = (int) (fileRow - batch.firstRowIndex());
        StructVector add = (StructVector) batch.column(0);
        // A racing writer may have replaced the checkpoint, with its rows in another order.
        if (row < 0
                || add.isNull(row)
                || !((BytesVector) add.child(0)).getString(row).equals(dataFile)) {
            return null;
        }
        ColumnVector column = add.child(1);
        return column.isNull(row)
                ? null
                : StructStatsJson.toJson(PlainVectors.getStruct(column, stats.type(), row));
    }

    @Override
    public void close() {
        if (reader != null) {
            reader.close();
        }
    }
}
