package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyBounds;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.keys.UnreadPages;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.stats.FileStats;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** A data file that may have keys of a writer's shard, and how much of it is in the index. */
final class IndexedFile {
    private final int number;
    private final String path;
    private final HashRange range;

    /** Null for a file that the writer wrote itself, whose keys went straight into the index. */
    private final @Nullable UnreadPages unread;

    private AddFile entry;

    /**
     * The rows that are deleted in the table or by a pending flush. The index may lack them. It is
     * null while the index has no row of the file.
     */
    private @Nullable DeletionVector gone;

    private long indexedRows;

    private IndexedFile(int number, KeyedTable table, AddFile entry, @Nullable UnreadPages unread) {
        this.number = number;
        this.path = entry.key().path();
        this.range = table.tag().rangeOf(entry);
        this.unread = unread;
        this.entry = entry;
    }

    static IndexedFile unread(int number, KeyedTable table, AddFile entry) {
        return new IndexedFile(number, table, entry, new UnreadPages(table, entry));
    }

    /** Returns a file whose live rows the caller puts into the index. */
    static IndexedFile written(int number, KeyedTable table, FileVersion written) {
        IndexedFile file = new IndexedFile(number, table, written.entry(), null);
        file.gone = written.deleted().copy();
        file.indexedRows = FileStats.liveRecords(written.entry()).orElseThrow();
        return file;
    }

    int number() {
        return number;
    }

    String path() {
        return path;
    }

    HashRange range() {
        return range;
    }

    AddFile entry() {
        return entry;
    }

    void setEntry(KeyedTable table, AddFile later) {
        if (unread != null && !Objects.equals(entry.stats(), later.stats())) {
            unread.setEntry(table, later);
        }
        entry = later;
    }

    /** Returns the rows of the unread pages with wanted bounds, which the caller must index. */
    Optional<KeyReader.Rows> takePages(KeyedTable table, Predicate<KeyBounds> wanted)
            throws IOException {
        return unread == null ? Optional.empty() : unread.take(table, entry, wanted);
    }

    boolean hasIndexedRows() {
        return gone != null;
    }

    /** Returns the rows to leave out, which the caller may add to. */
    DeletionVector gone() {
        return Objects.requireNonNull(gone);
    }

    /** Returns false, and changes nothing, if rows are back that the index may lack. */
    boolean setGone(DeletionVector rows) {
        if (gone != null && !rows.containsAll(gone)) {
            return false;
        }
        gone = rows;
        return true;
    }

    long indexedRows() {
        return indexedRows;
    }

    void countIndexed(int rows) {
        indexedRows += rows;
    }
}
