package io.deltaj.flink.source;

import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;

import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/** A reading position in one table. Everything before it has been read, and nothing after it. */
@PublicEvolving
public final class DeltaOffset implements Serializable {
    private static final long serialVersionUID = 1L;

    private final StoredOffset offset;

    DeltaOffset(StoredOffset offset) {
        this.offset = offset;
    }

    /** Returns an offset from which a source reads a version's snapshot, and then later commits. */
    public static DeltaOffset atSnapshot(String tableId, long version) {
        return fromJson(new StoredOffset(tableId, ReadCursor.snapshot(version)).toJson());
    }

    /** Returns an offset from which a source reads a version's commit, and then later ones. */
    public static DeltaOffset atCommit(String tableId, long version) {
        return fromJson(new StoredOffset(tableId, ReadCursor.commit(version)).toJson());
    }

    /**
     * Parses the text of {@link #toJson}.
     *
     * @throws IllegalArgumentException if the text is not an offset; the message says why
     */
    public static DeltaOffset fromJson(String json) {
        return new DeltaOffset(StoredOffset.fromJson(json));
    }

    public String toJson() {
        return offset.toJson();
    }

    /** Returns the id in the table's metadata. A table that is recreated gets another id. */
    public String getTableId() {
        return offset.tableId();
    }

    /** Returns the version that is being read, or is next. */
    public long getVersion() {
        return offset.cursor().version();
    }

    /** Whether the version is read as a whole snapshot, and not as one commit. */
    public boolean isInSnapshot() {
        return offset.cursor().inSnapshot();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DeltaOffset that && offset.equals(that.offset);
    }

    @Override
    public int hashCode() {
        return offset.hashCode();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
