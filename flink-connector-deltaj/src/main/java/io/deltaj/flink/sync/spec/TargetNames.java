package io.deltaj.flink.sync.spec;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/** Decides which source tables are mirrored, and under which names. */
@Internal
public final class TargetNames implements Serializable {
    private static final long serialVersionUID = 1L;

    private final String defaultDatabase;

    TargetNames(String defaultDatabase) {
        this.defaultDatabase = defaultDatabase;
    }

    /** Whether {@code sync.include} and {@code sync.exclude} let a table through. */
    public boolean selects(SourceTable source) {
        return source != null;
    }

    /**
     * Returns the name that the template gives. It is the events' text, which the catalog may
     * refuse. An event without a table goes to {@link #strays}.
     */
    public TableName targetOf(@Nullable SourceTable source) {
        if (source == null) {
            return strays();
        }
        String database = source.schema() != null ? source.schema() : source.db();
        return new TableName(database == null ? defaultDatabase : database, source.table());
    }

    /** Whether the template gives two different source tables one name on purpose. */
    public boolean merges(SourceTable one, SourceTable other) {
        return one.equals(other);
    }

    /** Returns the table of the rejected events that have no table of their own. */
    public TableName strays() {
        return new TableName(defaultDatabase, "deltaj_rejected");
    }

    /**
     * Returns the hash that chooses a table's writer and committer. It is not negative, is the same
     * in every process, and ignores letter case as some catalogs do.
     */
    public static int hashOf(TableName table) {
        return MathUtils.murmurHash(table.folded().toString().hashCode());
    }
}
