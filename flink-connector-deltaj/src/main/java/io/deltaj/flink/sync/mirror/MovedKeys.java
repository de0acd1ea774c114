package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.util.IdentityHashMap;
import java.util.List;

/**
 * Keeps one key's changes in the source's order when the key moves to another Kafka partition. It
 * does when the topic gains partitions, or when its type is among its bytes and is widened.
 */
final class MovedKeys {
    private static final int MAX_ROUTES = 64;

    private final ProjectedTable table;
    private final TableTrail trail;
    private final IdentityHashMap<SchemaRoute, Keys> byRoute = new IdentityHashMap<>();

    /** The last change that {@link #admits} has let through, if its key is to be remembered. */
    private KeyPositions.@Nullable Latest admitted;

    /**
     * The keys of one route.
     *
     * @param widenedAt is null unless they have the types from before the source widened its key
     */
    private record Keys(
            KeyEncoder encoder,
            int types,
            @Nullable SourcePosition widenedAt,
            boolean ordered,
            boolean merged) {}

    MovedKeys(ProjectedTable table) {
        this.table = table;
        this.trail = table.trail();
    }

    /** Returns what notes that a row has widened the key, or null if it has not. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable Alteration noting(Metadata before, RowChange change) {
        Metadata now = table.metadata();
        SourcePosition position = change.position();
        if (now == before || position == null || change.schema().isInferred()) {
            return null;
        }
        PrimaryKey key = PrimaryKey.storedIn(table.ref(), before);
        return typesOf(key, before.schema()).equals(typesOf(key, now.schema()))
                ? null
                : new Alteration.SetProperties(SyncProperties.ofWidenedKey(now, position));
    }

    /**
     * Returns false if a later change of the key has overtaken this one, and throws if that may be
     * so and it cannot be left out.
     *
     * @param row the change's row as the route has fitted it
     */
    boolean admits(RowChange change, SchemaRoute route, RowData row) {
        admitted = null;
        SourcePosition position = change.position();
        if (position == null || route.input().key().isEmpty()) {
            return true;
        }
        Keys known = keysOf(route, change.schema());
        if (!known.encoder.encode(row)) {
            return true;
        }
        trail.hasher.hash(known.encoder.bytes(), known.encoder.length());
        KeyPositions.Latest latest = trail.keys.get(trail.hasher);
        if (latest != null && isOvertaken(change, position, known, latest)) {
            if (latest.types() == known.types) {
                return known.ordered;
            } else if ((latest.keeps() || known.merged)
                    && !change.repeated()
                    && SchemaRoute.isPut(row)) {
                throw refusal("after a later change of that key, which needed its values");
            }
            return false;
        }
        if (latest == null
                && !change.repeated()
                && known.widenedAt != null
                && position.isBefore(known.widenedAt)
                && (trail.missedWiderKeys || trail.keys.mayHaveForgotten(trail.hasher, position))) {
            throw refusal("after later changes, and no longer knows whether one had the same key");
        }
        admitted = new KeyPositions.Latest(position, known.types, !change.unchanged().isEmpty());
        return true;
    }

    private static boolean isOvertaken(
            RowChange change, SourcePosition position, Keys known, KeyPositions.Latest latest) {
        if (!position.isBefore(latest.position())) {
            return false;
        }
        // A repeat takes its key back in time, so that the changes after it are applied again too.
        // At one time, a key's next change may have a lower offset: PostgreSQL logs an insert
        // before it waits for the key, and each MySQL replica has offsets of its own.
        return latest.types() != known.types
                || (!change.repeated() && position.millis() < latest.position().millis());
    }

    /** Takes note that the table has taken the change that was admitted last. */
    void written() {
        if (admitted != null) {
            trail.keys.put(trail.hasher, admitted);
            admitted = null;
        }
    }

    private Keys keysOf(SchemaRoute route, SourceSchema schema) {
        Keys keys = byRoute.get(route);
        if (keys == null) {
            TableInput input = route.input();
            List<DataType> stored = typesOf(input.key(), table.metadata().schema());
            // Inferred types follow the values, and say nothing about a key's bytes.
            List<DataType> given =
                    schema.isInferred()
                            ? List.of()
                            : typesOf(input.key(), ColumnTypes.columnsOf(table.ref(), schema));
            keys =
                    new Keys(
                            input.key().encoder(input.rowType()),
                            given.hashCode(),
                            given.isEmpty() || given.equals(stored)
                                    ? null
                                    : SyncProperties.keyWidenedAt(table.ref(), table.metadata())
                                            .orElse(null),
                            RuleOptions.given(input.options(), DeltaOptions.SINK_ORDER_BY)
                                    .isPresent(),
                            input.options().get(DeltaOptions.SINK_MERGE)
                                    != DeltaOptions.Merge.REPLACE);
            if (byRoute.size() == MAX_ROUTES) {
                byRoute.clear();
            }
            byRoute.put(route, keys);
        }
        return keys;
    }

    private static List<DataType> typesOf(PrimaryKey key, StructType columns) {
        return key.fieldsIn(columns).orElse(List.of()).stream().map(StructField::type).toList();
    }

    private BadRowException refusal(String when) {
        return BadInput.of(
                        table.ref(),
                        Reason.ORDER,
                        "got a change from before its source widened its key %s",
                        when)
                .remedy(
                        "Send the table's events through one partition of their topic, then %s",
                        BadInput.START_ANEW);
    }
}
