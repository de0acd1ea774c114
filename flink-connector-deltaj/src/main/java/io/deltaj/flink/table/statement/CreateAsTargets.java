package io.deltaj.flink.table.statement;

import io.deltaj.flink.table.schema.CatalogTableWithOrigin;
import io.deltaj.flink.table.schema.TableOrigin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;

/**
 * Passes a statement's table definition from a catalog's {@code createTable} to its {@code
 * getTable}.
 *
 * <p>Without atomicity, Flink runs CREATE TABLE AS and REPLACE TABLE AS as those two calls and an
 * ordinary insert. The sink can learn which statement it serves only from the table that {@code
 * getTable} returns.
 */
@Internal
public final class CreateAsTargets {
    private record Pending(
            ObjectPath path, ResolvedCatalogTable table, TableOrigin origin, boolean returned) {
        /**
         * Needed because a later REPLACE TABLE AS calls {@code getTable} before {@code
         * createTable}.
         */
        boolean isOfRunningStatement() {
            return origin == TableOrigin.REPLACEMENT
                    ? RunningStatement.isReplace()
                    : RunningStatement.isCreateAs();
        }
    }

    private final Map<Thread, Pending> pending = Collections.synchronizedMap(new WeakHashMap<>());

    /** Must be called at the start of {@code createTable}. */
    public void forget() {
        pending.remove(Thread.currentThread());
    }

    /**
     * Makes {@link #find} return this definition, with this origin, for the rest of the statement.
     */
    public void remember(ObjectPath path, ResolvedCatalogTable table, TableOrigin origin) {
        CatalogTableWithOrigin marked =
                new CatalogTableWithOrigin(table.getOrigin(), origin, Map.of());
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
            if (wanted && !found.returned()) {
                // The caller may be the statement's insert, which would append to the stored table.
                throw RunningStatement.unknownCreate(path);
            }
            return Optional.empty();
        } else if (!wanted) {
            return Optional.empty();
        }
        pending.put(Thread.currentThread(), new Pending(path, found.table(), found.origin(), true));
        return Optional.of(found.table());
    }
}
