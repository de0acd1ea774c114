package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;

/** The way of one source schema's rows into one definition of a table. */
final class SchemaRoute {
    private final TableOptions options;
    private final Metadata table;
    private final SourceSchema schema;
    private final TableInput input;
    private final RowFit fit;
    private final NameIndex columns;
    private final boolean keyed;
    private final List<String> former;

    /** Whether the table's key is one that the source had, and no longer enforces. */
    private final boolean lostKey;

    private final IntPredicate decidesDelete;
    private @Nullable DeleteFlag deleteFlag;

    /** A delete may have only its key, so a schema that lacks the flag refuses only puts. */
    private @Nullable BadRowException refusalOfPuts;

    private @Nullable SchemaRoute sibling;

    /**
     * Refuses a rule that the rows cannot have.
     *
     * @param options with the table's own rules
     */
    SchemaRoute(TableOptions options, Metadata table, TableInput input, SourceSchema schema) {
        this.table = table;
        this.options = options;
        this.schema = schema;
        this.input = input;
        this.fit = new RowFit(schema.rowType(), input.rowType(), schema.isInferred());
        this.columns = new NameIndex(input.rowType().getFieldNames());
        this.keyed = !input.key().isEmpty();
        this.former = AbsentColumns.maybeRenamed(table, schema);
        this.lostKey =
                schema.key().isEmpty()
                        && StoredKey.read(options.table(), table)
                                .filter(key -> key.name().equals(SyncProperties.KEY_NAME))
                                .isPresent();
        BitSet needed = new BitSet();
        Arrays.stream(columns.of(input.columnsOfDelete())).forEach(needed::set);
        this.decidesDelete = needed::get;
        try {
            this.deleteFlag = DeleteFlag.of(options, input, schema);
        } catch (BadRowException unsuitable) {
            if (!schema.isInferred()) {
                throw unsuitable;
            }
            this.refusalOfPuts = unsuitable;
        }
    }

    /** Returns the route of this schema's rows to another input of the same definition. */
    @SuppressWarnings("ReferenceEquality")
    SchemaRoute into(TableInput other) {
        if (other == input) {
            return this;
        } else if (sibling == null || sibling.input != other) {
            sibling = new SchemaRoute(options, table, other, schema);
        }
        return sibling;
    }

    TableInput input() {
        return input;
    }

    /** Returns the columns that a field of the source may have been before a rename. */
    List<String> former(boolean repeated) {
        // The stored row may have later values in columns that were only null.
        return repeated && schema.isInferred() ? List.of() : former;
    }

    /** Returns a row of the input's type, which lasts until the next call. */
    RowData fit(RowData row) throws Misfit {
        if (refusalOfPuts != null && isPut(row)) {
            throw refusalOfPuts;
        }
        RowData fitted =
                isPut(row) || fit.isIdentity() ? fit.view(row) : fit.viewOf(row, decidesDelete);
        if (deleteFlag != null && isPut(row) && deleteFlag.isSetIn(fitted)) {
            fitted = fit.view(row, RowKind.DELETE);
        }
        if (!keyed && fitted.getRowKind() != RowKind.INSERT) {
            throw needsKey(fitted.getRowKind() == RowKind.DELETE ? "a delete" : "an update");
        }
        if (lostKey && fitted.getRowKind() == RowKind.INSERT) {
            throw BadInput.of(
                            options.table(),
                            Reason.KEY,
                            "has its source's primary key %s, and got a new row without one, which might replace another",
                            input.key())
                    .remedy(
                            "In a deltaj catalog, run ALTER TABLE with DROP PRIMARY KEY to append such rows, and then ADD PRIMARY KEY to write them by that key all the same");
        }
        return fitted;
    }

    /** Refuses a put that leaves out a value which decides whether it is a delete. */
    void checkKnown(List<String> unchanged) {
        if (deleteFlag != null) {
            deleteFlag.condition().checkKnown(unchanged);
        }
    }

    static boolean isPut(RowData row) {
        return row.getRowKind() == RowKind.INSERT || row.getRowKind() == RowKind.UPDATE_AFTER;
    }

    /** Returns the input's names of the fields that keep their values. */
    List<String> columnsOf(List<String> unchanged) {
        if (!keyed) {
            throw needsKey("a row that keeps stored values");
        }
        List<String> names = input.rowType().getFieldNames();
        List<String> kept = new ArrayList<>();
        for (String name : unchanged) {
            int position = columns.of(name);
            if (position < 0) {
                throw BadInput.of(
                                options.table(),
                                Reason.KEY,
                                "got a change that keeps the stored value of `%s`, but has no such column",
                                name)
                        .remedy(
                                "Set REPLICA IDENTITY FULL on the source table, so that its changes carry every value, or take a new snapshot of it");
            }
            kept.add(names.get(position));
        }
        return kept;
    }

    private BadRowException needsKey(String change) {
        return BadInput.of(
                        options.table(),
                        Reason.KEY,
                        "has no primary key, so it cannot take %s",
                        change)
                .remedy(
                        "Give this table a primary key with ALTER TABLE in a deltaj catalog. Or give the source table one, which only its later events have, and %s",
                        BadInput.START_ANEW);
    }
}
