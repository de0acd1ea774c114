package io.deltaj.parquet.write;

import io.deltaj.common.DeltaException;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.LeafStats;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.MapVector;
import io.deltaj.parquet.vector.RepeatedVector;
import io.deltaj.parquet.vector.StructVector;
import io.deltaj.storage.Location;

import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Splits one field of a run of records into its primitive columns, with their levels. */
final class FieldWriter {

    /**
     * Where a field stands in the file.
     *
     * @param definition the definition level of a value that is not null
     * @param repetition the number of lists and maps around it
     */
    record Place(List<String> path, int definition, int repetition) {}

    private final Location file;
    private final Field field;
    private final Place place;
    private final List<FieldWriter> children;

    /** The position among the file's primitive columns, or -1 for other fields. */
    private final int column;

    private long nullCount;

    FieldWriter(Location file, Field field, Place place, List<FieldWriter> children, int column) {
        this.file = file;
        this.field = field;
        this.place = place;
        this.children = children;
        this.column = column;
    }

    void write(ColumnVector vector, Slots given, ChunkWriter[] chunks) {
        if (field.type() == FieldType.Simple.VOID) {
            nullCount += given.count();
            return;
        }
        Slots slots = vector.hasNulls() ? markNulls(vector, given) : given;
        nullCount += slots.absent();
        if (vector instanceof StructVector struct) {
            for (int i = 0; i < children.size(); i++) {
                children.get(i).write(struct.child(i), slots, chunks);
            }
        } else if (vector instanceof ListVector list) {
            children.get(0).write(list.elements(), entries(list, slots), chunks);
        } else if (vector instanceof MapVector map) {
            Slots entries = entries(map, slots);
            children.get(0).write(map.keys(), entries, chunks);
            children.get(1).write(map.values(), entries, chunks);
        } else {
            chunks[column].append(vector, slots);
        }
    }

    private Slots markNulls(ColumnVector vector, Slots slots) {
        int ended = ~(place.definition - 1);
        int[] rows = new int[slots.count()];
        boolean found = false;
        for (int i = 0; i < rows.length; i++) {
            int row = slots.row(i);
            boolean isNull = row >= 0 && vector.isNull(row);
            rows[i] = isNull ? ended : row;
            found |= isNull;
        }
        if (found && !field.nullable()) {
            throw new DeltaException(
                    "Cannot write %s: `%s` is NOT NULL, but a row has a null there."
                            .formatted(file, String.join(".", place.path)));
        }
        return found ? new Slots(rows.length, 0, rows, slots.repetition()) : slots;
    }

    /** Returns a slot for each entry, and one for each list that is absent or empty. */
    private Slots entries(RepeatedVector lists, Slots slots) {
        int count = 0;
        for (int i = 0; i < slots.count(); i++) {
            int row = slots.row(i);
            count += row < 0 ? 1 : Math.max(1, lists.length(row));
        }
        int[] outer = slots.repetition();
        int[] rows = new int[count];
        int[] repetition = new int[count];
        Arrays.fill(repetition, place.repetition + 1);
        boolean consecutive = slots.rows() == null;
        for (int i = 0, at = 0; i < slots.count(); i++) {
            int row = slots.row(i);
            repetition[at] = outer == null ? 0 : outer[i];
            if (row < 0 || lists.length(row) == 0) {
                rows[at++] = row < 0 ? row : ~place.definition;
                consecutive = false;
            } else {
                for (int entry = lists.start(row), end = lists.start(row + 1);
                        entry < end;
                        entry++) {
                    rows[at++] = entry;
                }
            }
        }
        return new Slots(count, rows[0], consecutive ? null : rows, repetition);
    }

    void collectStats(Bounds[] bounds, Map<List<String>, LeafStats> stats) {
        if (field.type() instanceof FieldType.Struct) {
            children.forEach(child -> child.collectStats(bounds, stats));
        } else {
            stats.put(place.path, (column < 0 ? Bounds.NONE : bounds[column]).toStats(nullCount));
        }
    }
}
