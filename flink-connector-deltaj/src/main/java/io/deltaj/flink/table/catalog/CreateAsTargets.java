package io.deltaj.flink.table.catalog;

import io.deltaj.flink.table.schema.DeclaredTable.Origin;
import io.deltaj.flink.table.schema.MarkedTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;

/**
 * Passes a statement's definition from {@code createTable} to {@code getTable}. Without atomicity,
 * Flink runs CREATE TABLE AS and REPLACE TABLE AS as these two calls and a plain insert, and the
 * sink can learn what the statement means only from the table that the second call returns.
 */
@Internal
public final class CreateAsTargets {
    private record Pending(
            ObjectPath path, ResolvedCatalogTable table, Origin origin, boolean shown) {
        /** A later REPLACE TABLE AS looks its table up before it calls {@code createTable}. */
        boolean isOfRunningStatement() {
            return origin == Origin.REPLACEMENT
                    ? RunningStatement.isReplace()
                    : RunningStatement.isCreateAs();
        }
    }

    private final Map<Thread, Pending> pending = Collections.synchronizedMap(new WeakHashMap<>());

    /** Must be called at the start of {@code createTable}. */
    public void forget() {
        pending.remove(Thread.currentThread());
    }

    /** Makes the running statement write through its own definition, marked with this origin. */
    public void remember(ObjectPath path, ResolvedCatalogTable table, Origin origin) {
        MarkedTable marked = new MarkedTable(table.getOrigin(), origin, Map.of());
        pending.put(
                Thread.currentThread(),
                new Pending(
                        path,
                        new ResolvedCatalogTable(marked, table.getResolvedSchema()),
                        origin,
                        false));
    }

    /** Returns what {@code getTable} must answer in place of the stored table, if anything. */
    public Optional<CatalogBaseTable> find(ObjectPath path) {
        Pending found = pending.get(Thread.currentThread());
        if (found == null) {
            return Optional.empty();
        }
        boolean wanted = found.path().equals(path);
        if (!found.isOfRunningStatement()) {
            forget();
            if (wanted && !found.shown()) {
                // The statement's insert may be asking, and would append to the stored table.
                throw KnownCallers.unknownCreate(path);
            }
            return Optional.empty();
        } else if (!wanted) {
            return Optional.empty();
        }
        pending.put(Thread.currentThread(), new Pending(path, found.table(), found.origin(), true));
        return Optional.of(found.table());
    }
}
