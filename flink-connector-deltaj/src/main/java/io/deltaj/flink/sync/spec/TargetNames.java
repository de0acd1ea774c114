package io.deltaj.flink.sync.spec;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Map;
import java.util.Objects;

/**
 * Decides which source tables are mirrored, and under which names. It is slow enough that callers
 * should remember its answers.
 */
@Internal
public final class TargetNames implements Serializable {
    private static final long serialVersionUID = 1L;

    private final String defaultDatabase;
    private final NameFilter include;
    private final NameFilter exclude;
    private final NameFilter dropped;

    /** Null if the user gave none. */
    private final @Nullable NameTemplate template;

    TargetNames(Map<String, String> options, String defaultDatabase) {
        String text = options.getOrDefault(SyncOptions.TABLE_NAME.key(), "");
        this.defaultDatabase = defaultDatabase;
        this.include = NameFilter.parse(SyncOptions.INCLUDE, options);
        this.exclude = NameFilter.parse(SyncOptions.EXCLUDE, options);
        this.template = text.isBlank() ? null : NameTemplate.parse(text);
        this.dropped = NameFilter.parse(SyncOptions.DROPPED_TABLES, options);
        if (include.isEmpty() && options.containsKey(SyncOptions.INCLUDE.key())) {
            throw SyncError.of("'%s' is empty", SyncOptions.INCLUDE.key())
                    .remedy("Name the tables, or remove the option to mirror all");
        }
        if (include.isEmpty() && template != null && !template.usesTable()) {
            throw SyncError.of(
                            "'%s' = '%s' has no {table}, so it would merge all tables",
                            SyncOptions.TABLE_NAME.key(), text)
                    .remedy(
                            "Add {table}, as in 'lake.{table}', or name the tables to merge in '%s'",
                            SyncOptions.INCLUDE.key());
        }
    }

    /** Whether {@code sync.dropped-tables} lets a restore forget a table that is gone. */
    public boolean mayBeGone(TableName table) {
        return dropped.matches(SourceTable.of(table.database(), table.table()));
    }

    /** Whether {@code sync.include} and {@code sync.exclude} let a table through. */
    public boolean selects(SourceTable source) {
        return (include.isEmpty() || include.matches(source)) && !exclude.matches(source);
    }

    /**
     * Returns the name that the template gives. It is the events' text, which the catalog may
     * refuse. An event without a table goes to {@link #strays}.
     */
    public TableName targetOf(@Nullable SourceTable source) {
        return source == null
                ? strays()
                : Objects.requireNonNullElse(template, NameTemplate.DEFAULT)
                        .apply(source, defaultDatabase);
    }

    /**
     * Whether two source tables have one name on purpose, because the user's template leaves out
     * all parts in which they differ.
     */
    public boolean merges(SourceTable one, SourceTable other) {
        return template == null
                ? one.equals(other)
                : template.partsOf(one, defaultDatabase)
                        .equals(template.partsOf(other, defaultDatabase));
    }

    /** Returns the table of the rejected events that have no table of their own. */
    public TableName strays() {
        return new TableName(defaultDatabase, RejectsTable.STRAYS);
    }

    /**
     * Returns the hash that chooses a table's writer and committer. It is not negative, is the same
     * in every process, and ignores letter case as some catalogs do.
     */
    public static int hashOf(TableName table) {
        return MathUtils.murmurHash(table.folded().toString().hashCode());
    }
}
