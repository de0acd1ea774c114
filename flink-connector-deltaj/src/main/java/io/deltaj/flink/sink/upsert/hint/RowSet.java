package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.rewrite.RowMove;
import io.deltaj.log.dv.DeletionVector;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** A mutable set of rows in several files, which it knows by decoded path. */
@Internal
public final class RowSet {
    /** No vector is empty. */
    private final Map<String, DeletionVector> byPath = new LinkedHashMap<>();

    public static RowSet liveIn(Collection<FileVersion> files) throws IOException {
        RowSet live = new RowSet();
        for (FileVersion file : files) {
            DeletionVector rows = new DeletionVector();
            rows.addRange(0, file.rowCount());
            rows.removeAll(file.deleted());
            live.addAll(file.entry().key().path(), rows);
        }
        return live;
    }

    /** Returns whether the row is new. */
    public boolean add(String path, long row) {
        return byPath.computeIfAbsent(path, absent -> new DeletionVector()).add(row);
    }

    public void addAll(String path, DeletionVector rows) {
        if (!rows.isEmpty()) {
            byPath.computeIfAbsent(path, absent -> new DeletionVector()).addAll(rows);
        }
    }

    public void addAll(RowSet other) {
        other.byPath.forEach(this::addAll);
    }

    public void removeAll(String path, DeletionVector rows) {
        DeletionVector own = byPath.get(path);
        if (own != null) {
            own.removeAll(rows);
            if (own.isEmpty()) {
                byPath.remove(path);
            }
        }
    }

    public void removeAll(RowSet other) {
        other.byPath.forEach(this::removeAll);
    }

    /** Returns a new set of the rows that the other lacks. */
    public RowSet without(RowSet other) {
        RowSet rest = copy();
        rest.removeAll(other);
        return rest;
    }

    /** Returns a new set of the rows of both. */
    public RowSet with(RowSet other) {
        RowSet both = copy();
        both.addAll(other);
        return both;
    }

    RowSet copy() {
        RowSet copy = new RowSet();
        copy.addAll(this);
        return copy;
    }

    public boolean containsAll(RowSet other) {
        return other.paths().stream().allMatch(path -> in(path).containsAll(other.in(path)));
    }

    /** Returns the rows of one file. The caller must not change them. */
    public DeletionVector in(String path) {
        DeletionVector rows = byPath.get(path);
        return rows == null ? new DeletionVector() : rows;
    }

    public Set<String> paths() {
        return Collections.unmodifiableSet(byPath.keySet());
    }

    public boolean isEmpty() {
        return byPath.isEmpty();
    }

    public long size() {
        return byPath.values().stream().mapToLong(DeletionVector::cardinality).sum();
    }

    /**
     * Returns this set after a rewrite, without the rows that were deleted before it.
     *
     * @throws DeltaException if a deletion vector of the rewrite has been vacuumed
     */
    public RowSet after(RowMove move) {
        if (Collections.disjoint(byPath.keySet(), move.inputs())) {
            return this;
        }
        RowSet moved = copy();
        moved.byPath.keySet().removeAll(move.inputs());
        move.map(byPath).forEach(moved::addAll);
        return moved;
    }

    public static void write(DataOutput out, RowSet rows) throws IOException {
        StateCodec.writeList(
                out,
                rows.paths(),
                (target, path) -> {
                    StateCodec.writeString(target, path);
                    StateCodec.writeBytes(target, rows.in(path).toBytes());
                });
    }

    public static RowSet read(DataInput in) throws IOException {
        RowSet rows = new RowSet();
        StateCodec.readList(
                        in,
                        source ->
                                Map.entry(
                                        StateCodec.readString(source),
                                        DeletionVector.fromBytes(StateCodec.readBytes(source))))
                .forEach(file -> rows.addAll(file.getKey(), file.getValue()));
        return rows;
    }
}
