package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Remembers what became of each source schema under the table's current definition, so that a row
 * costs one comparison of references.
 */
@SuppressWarnings("ReferenceEquality")
final class RouteCache {
    /** Inferred schemas differ with each pattern of nulls. */
    private static final int MAX_SCHEMAS = 256;

    private final ProjectedTable table;
    private final SchemaFollower follower;
    private final @Nullable ZoneId zone;

    private final IdentityHashMap<SourceSchema, Outcome> byReference = new IdentityHashMap<>();
    private final Map<SourceSchema, Outcome> byValue = new HashMap<>();

    /** The inputs that the table is known to take. */
    private final Map<TableInput, TableInput> inputs = new HashMap<>();

    private Metadata definition;
    private @Nullable TableInput lastInput;

    /** Has one of the two. */
    private record Outcome(@Nullable SchemaRoute route, @Nullable BadRowException refusal) {}

    RouteCache(ProjectedTable table, OpenFiles files, @Nullable ZoneId zone) {
        this.table = table;
        this.follower = new SchemaFollower(table, files, new AbsentColumns(table, files));
        this.zone = zone;
        this.definition = table.metadata();
    }

    /**
     * Returns a row's route. A delete takes the input of the last put, so that it closes no files
     * by lacking a generated or default column.
     */
    SchemaRoute of(SourceSchema schema, RowData row) throws IOException {
        SchemaRoute route = of(schema);
        if (lastInput == null || SchemaRoute.isPut(row)) {
            lastInput = route.input();
        }
        return route.into(lastInput);
    }

    /** Returns a schema's route, after altering the table for it. */
    SchemaRoute of(SourceSchema schema) throws IOException {
        forgetIfAltered();
        Outcome outcome = byReference.get(schema);
        if (outcome == null) {
            outcome = byValue.get(schema);
            if (outcome == null) {
                outcome = plan(schema);
            }
            if (byReference.size() >= MAX_SCHEMAS) {
                byReference.clear();
            }
            if (byValue.size() >= MAX_SCHEMAS) {
                byValue.clear();
            }
            byValue.put(schema, outcome);
            byReference.put(schema, outcome);
        }
        if (outcome.route == null) {
            throw Objects.requireNonNull(outcome.refusal);
        }
        return outcome.route;
    }

    /** Returns the route for a row that did not fit its schema's route. */
    SchemaRoute widenedFor(SourceSchema schema, RowData row) throws IOException {
        follower.widenFor(schema, row);
        return of(schema, row);
    }

    private Outcome plan(SourceSchema schema) throws IOException {
        try {
            follower.follow(schema);
            forgetIfAltered();
            return new Outcome(
                    BadInput.check(table.ref(), Reason.TABLE, () -> route(schema)), null);
        } catch (BadRowException refusal) {
            forgetIfAltered();
            return new Outcome(null, refusal);
        }
    }

    private SchemaRoute route(SourceSchema schema) {
        TableOptions options = table.options();
        TableInput input =
                inputs.computeIfAbsent(
                        TableInput.of(options, definition, schema.rowType().getFieldNames(), zone),
                        wanted -> wanted.checked(table.expected()));
        return new SchemaRoute(options, definition, input, schema);
    }

    /** A key that the rows ruled out may be possible after a truncate or a DELETE. */
    void forgetRefusals() {
        follower.absent().barrier();
        byReference.values().removeIf(outcome -> outcome.route == null);
        byValue.values().removeIf(outcome -> outcome.route == null);
    }

    private void forgetIfAltered() {
        if (definition != table.metadata()) {
            definition = table.metadata();
            lastInput = null;
            inputs.clear();
            byReference.clear();
            byValue.clear();
        }
    }
}
