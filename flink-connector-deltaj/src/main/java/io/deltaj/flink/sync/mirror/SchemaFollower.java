package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.directory.TablePattern;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.alter.AlteredMetadata;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Alters a table so that it can take the rows of a source's schema. */
record SchemaFollower(ProjectedTable table, OpenFiles rows, AbsentColumns absent) {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaFollower.class);
    private static final byte[] NO_FILL = {};
    private static final String RETYPE =
            "If the restored job reads no more events of the old type, rename that column with ALTER TABLE, so that later changes fill a new one. Otherwise "
                    + BadInput.START_ANEW;

    /** Adds columns and a key, and widens types unless they are inferred. */
    void follow(SourceSchema schema) throws IOException {
        StructType source = ColumnTypes.columnsOf(table.ref(), schema);
        boolean widens = !schema.isInferred() && canWiden();
        // A partition column cannot be widened, so it takes the values that it holds.
        StructType wanted =
                ColumnTypes.extend(
                        table.metadata().schema(),
                        source,
                        column -> widens && !table.metadata().columns().isPartition(column),
                        false);
        // A schema that is refused must leave the table as it is.
        PrimaryKey key = keyToAdd(schema, wanted);
        RowFit fit = new RowFit(schema.rowType(), TypeMapping.toFlink(wanted), schema.isInferred());
        if (fit.firstImpossible() >= 0 && !schema.isInferred()) {
            throw cannotChange(fit, fit.firstImpossible());
        }
        if (!wanted.equals(table.metadata().schema())) {
            List<String> unfilled = unfilled(schema);
            rows.alter(new Alteration.Extend(wanted, fill(schema, wanted, fit)));
            if (!unfilled.isEmpty()) {
                LOG.warn(
                        "Table {} gets the columns {}, which are NOT NULL in its source. Its stored rows have null there, because the events do not tell their values. Take a snapshot of the source table to bring them",
                        table.ref(),
                        unfilled);
            }
        }
        if (!key.isEmpty()) {
            addKey(key);
        }
        absent.follow(schema);
    }

    /**
     * Widens the columns for which a row's values are too wide, if it then fits and its types are
     * inferred. Otherwise it refuses the row.
     */
    void widenFor(SourceSchema schema, RowData row) throws IOException {
        StructType source = ColumnTypes.columnsOf(table.ref(), schema);
        StructType stored = table.metadata().schema();
        Set<String> widened = new HashSet<>();
        while (true) {
            StructType wanted = ColumnTypes.extend(stored, source, widened::contains, true);
            try {
                new RowFit(schema.rowType(), TypeMapping.toFlink(wanted), schema.isInferred())
                        .view(row);
                rows.alter(new Alteration.Extend(wanted, NO_FILL));
                return;
            } catch (Misfit misfit) {
                if (!schema.isInferred()
                        || !canWiden()
                        || !widened.add(wanted.get(misfit.column()).name())) {
                    StructField column = wanted.get(misfit.column());
                    throw cannotHold(schema, stored.find(column.name()).orElse(column), source);
                }
            }
        }
    }

    private boolean canWiden() {
        return TableProperty.TYPE_WIDENING.get(table.metadata());
    }

    /** Returns the key that the table lacks, if any. */
    private PrimaryKey keyToAdd(SourceSchema schema, StructType columns) {
        TableRef ref = table.ref();
        PrimaryKey stored = PrimaryKey.storedIn(ref, table.metadata());
        PrimaryKey given = new PrimaryKey(schema.key());
        if (given.isEmpty() || given.matches(stored)) {
            return PrimaryKey.NONE;
        } else if (!stored.isEmpty()) {
            throw BadInput.of(
                            ref,
                            Reason.KEY,
                            "has the primary key %s, but its source's key is %s",
                            stored,
                            given)
                    .remedy(
                            "Rename the column or change the key with ALTER TABLE in a deltaj catalog, or %s",
                            BadInput.START_ANEW);
        } else if (!TableProperty.DELETION_VECTORS.get(table.metadata())) {
            throw BadInput.of(
                            ref,
                            Reason.KEY,
                            "needs deletion vectors to be written by its source's key %s",
                            given)
                    .remedy(
                            "If all its readers support them, run ALTER TABLE %s SET ('delta.enableDeletionVectors' = 'true')",
                            TablePattern.inStatement(ref));
        }
        return SourceDefinition.keyOf(ref, schema, columns);
    }

    private void addKey(PrimaryKey key) throws IOException {
        Alteration.SetKey setKey = new Alteration.SetKey(key.columns());
        Metadata altered = table.check(setKey);
        rows.closeFiles();
        BadInput.check(
                table.ref(),
                Reason.KEY,
                () -> {
                    AlteredMetadata.checkUnique(
                            table.log(), altered, key.columns(), table.knownFiles());
                    return altered;
                });
        rows.alter(setKey);
    }

    /** Returns the source's new NOT NULL columns for which {@link #fill} has no value. */
    private List<String> unfilled(SourceSchema schema) {
        RowData defaults = absent.mayRename(schema) ? null : schema.defaults();
        return schema.required().stream()
                .filter(name -> table.metadata().columns().find(name).isEmpty())
                .filter(
                        name ->
                                defaults == null
                                        || defaults.isNullAt(schema.rowType().getFieldIndex(name)))
                .toList();
    }

    /** Returns the values that the stored rows get in the added columns. */
    private byte[] fill(SourceSchema schema, StructType wanted, RowFit fit) {
        RowData defaults = schema.defaults();
        if (defaults == null || absent.mayRename(schema)) {
            return NO_FILL;
        }
        GenericRowData values = new GenericRowData(wanted.size());
        boolean any = false;
        for (int i = 0; i < wanted.size(); i++) {
            if (table.metadata().columns().find(wanted.get(i).name()).isPresent()) {
                continue;
            }
            try {
                values.setField(i, fit.valueOf(defaults, i));
            } catch (Misfit misfit) {
                throw cannotChange(fit, i);
            }
            any |= !values.isNullAt(i);
        }
        if (!any) {
            return NO_FILL;
        }
        return AlteredMetadata.extension(table.ref(), table.metadata(), fit.target(), values)
                .fill();
    }

    private BadRowException cannotChange(RowFit fit, int column) {
        return BadInput.of(
                        table.ref(),
                        Reason.SCHEMA,
                        "has column `%s` of type %s, which Delta cannot change to its source's %s",
                        fit.target().getFieldNames().get(column),
                        text(fit.target().getTypeAt(column)),
                        text(fit.sourceType(column)))
                .remedy("%s", RETYPE);
    }

    private BadRowException cannotHold(SourceSchema schema, StructField column, StructType source) {
        LogicalType given = schema.rowType().getTypeAt(source.indexOf(column.name()));
        boolean couldWiden =
                !canWiden()
                        && !ColumnTypes.extend(
                                        StructType.of(column),
                                        source,
                                        all -> true,
                                        schema.isInferred())
                                .get(0)
                                .equals(column);
        return BadInput.of(
                        table.ref(),
                        Reason.SCHEMA,
                        "has column `%s` of type %s, which cannot hold a value of its source's %s exactly",
                        column.name(),
                        text(TypeMapping.toFlink(column.type(), true)),
                        text(given))
                .remedy(
                        "%s",
                        couldWiden
                                ? "To let the sink widen it, set the table property 'delta.enableTypeWidening' = 'true'"
                                : schema.isInferred()
                                        ? "Send the events with their schema, or create the table with a type that holds all values"
                                        : RETYPE);
    }

    private static String text(LogicalType type) {
        return type.copy(true).asSummaryString();
    }
}
