package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.mark.DeleteMark;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventNote.IfMissing;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.sink.mode.WriterMemory;
import io.deltaj.flink.sink.upsert.merge.DeletedRows;
import io.deltaj.log.DeltaLog;

import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What a table's writers remember of the deletes in a source's log, from which they make each
 * event's note. Keys are given encoded, and hashed alike for all writers.
 */
final class RecentDeletes implements WriterMemory {
    private final KeyHasher hasher = DeleteMark.hasher();
    private final LocatedDeletes located = new LocatedDeletes();
    private final Path directory;

    /** Null until a {@link MergingWriter} needs them. */
    private @Nullable DeletedRows rows;

    RecentDeletes(Path directory) {
        this.directory = directory;
    }

    /** Returns the deletes of {@link ReplacingWriter}s. */
    LocatedDeletes located() {
        return located;
    }

    /** Returns the deletes of {@link MergingWriter}s. */
    DeletedRows rows() throws IOException {
        if (rows == null) {
            rows = new DeletedRows(directory);
        }
        return rows;
    }

    /** Adds a delete of the current merge, and returns its note. */
    EventNote delete(KeyEncoder key, Place place, boolean retracts) throws IOException {
        located.copyTo(rows(), place, hasher);
        hasher.sipHash(key.bytes(), key.length());
        // A repeated delete may remove a later row, which the committer must not pass on.
        boolean isNew = rows().add(hasher.high(), hasher.low(), place, retracts);
        return EventNote.ofDelete(isNew ? place : null);
    }

    /** Returns the note of a put that keeps the columns with these physical names. */
    EventNote put(
            KeyEncoder key,
            RowKind kind,
            List<String> kept,
            @Nullable Place place,
            boolean repeated)
            throws IOException {
        if (place == null) {
            return new EventNote(kept, null, IfMissing.REFUSE);
        }
        located.copyTo(rows(), place, hasher);
        hasher.sipHash(key.bytes(), key.length());
        // The old key's delete may follow an insert, if it has taken another partition.
        boolean inserts = kind == RowKind.INSERT;
        return new EventNote(
                kept,
                inserts || rows().isRetractedAt(place) ? place : null,
                (repeated && !inserts) || rows().hasDeleteAfter(hasher.high(), hasher.low(), place)
                        ? IfMissing.SKIP
                        : IfMissing.REFUSE);
    }

    /** Stores the row of a flushed delete for the writers of later runs. */
    void store(DeltaLog log, Place place) throws IOException {
        located.copyTo(rows(), place, hasher);
        new TrailingDelete(log, place).store(rows());
    }

    /** Looks for a delete that this run has not seen among those that earlier runs have stored. */
    void recall(DeltaLog log, Place place) throws IOException {
        located.copyTo(rows(), place, hasher);
        if (!rows().has(place)) {
            new TrailingDelete(log, place).loadInto(rows());
        }
    }

    /** Takes all that another knows in place of its own. Neither may have unflushed deletes. */
    void takeOver(RecentDeletes other) throws IOException {
        close();
        located.takeOver(other.located);
        rows = other.rows;
        other.rows = null;
    }

    long heapBytes() {
        return rows == null ? 0 : rows.heapBytes();
    }

    @Override
    public void close() throws IOException {
        try (DeletedRows unused = rows) {
            rows = null;
        }
    }
}
