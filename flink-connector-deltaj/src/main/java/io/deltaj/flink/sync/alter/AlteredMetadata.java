package io.deltaj.flink.sync.alter;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.writer.EvolvedMetadata;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.AppendOnly;
import io.deltaj.log.ColumnEdits;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Preconditions;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Computes a table's metadata after an alteration. The writer and the committer each do that, and
 * get the same columns, ids and physical names.
 *
 * <p>Another engine may alter the table between the two. What it has done already is not done
 * again. What contradicts the alteration fails the commit until the user follows the error's
 * remedy.
 */
@Internal
public final class AlteredMetadata {
    private AlteredMetadata() {}

    /**
     * Returns the alteration after which a table takes the rows of a source.
     *
     * @param defaults the values that the source's stored rows have in columns that were added
     */
    public static Alteration.Extend extension(
            TableRef table, Metadata current, RowType source, @Nullable RowData defaults) {
        StructType schema = TypeMapping.toDelta(table.location(), source);
        return new Alteration.Extend(
                schema,
                defaults == null ? new byte[0] : Fill.encode(current, schema, source, defaults));
    }

    /**
     * Returns the new metadata, which equals the current one if nothing is to change. It makes no
     * request, and throws if the table cannot store the change.
     */
    public static Metadata apply(TableRef table, Metadata current, Alteration alteration) {
        if (changesRows(alteration) && !(alteration instanceof Alteration.Recreate)) {
            AppendOnly.checkRowsMayChange(table, current);
            FeatureChecks.checkFilesMayChange(table.toString(), current);
        }
        if (alteration instanceof Alteration.Truncate truncate) {
            return truncate.position() == null
                    ? current
                    : SyncProperties.withTruncate(current, truncate.position());
        } else if (alteration instanceof Alteration.Drop) {
            return SyncProperties.withDropMark(current);
        } else if (alteration instanceof Alteration.Recreate recreate) {
            return EvolvedMetadata.redefine(table, current, recreate.definition());
        }
        Metadata altered = edit(table, current, alteration);
        if (!altered.equals(current)) {
            ColumnEdits.check(table.toString(), current, altered);
            RuleColumns.checkStored(table, current, altered);
        }
        return altered;
    }

    private static Metadata edit(TableRef table, Metadata current, Alteration alteration) {
        if (alteration instanceof Alteration.Extend extend) {
            return EvolvedMetadata.mirror(table, current, extend.schema());
        } else if (alteration instanceof Alteration.Rename rename) {
            return rename(table, current, rename.column(), rename.newName());
        } else if (alteration instanceof Alteration.Remove remove) {
            return remove(table, current, remove.column());
        } else if (alteration instanceof Alteration.SetKey key) {
            return NewKey.apply(table, current, new PrimaryKey(key.columns()));
        }
        Map<String, String> properties = new LinkedHashMap<>(current.configuration());
        properties.putAll(((Alteration.SetProperties) alteration).properties());
        return MetadataRules.complete(
                table.toString(), current, current.withConfiguration(properties));
    }

    private static Metadata rename(TableRef table, Metadata current, String column, String name) {
        int index = current.schema().indexOf(column);
        int taken = current.schema().indexOf(name);
        if (index < 0) {
            return current;
        } else if (taken >= 0 && taken != index) {
            throw TableError.of(
                            table,
                            "cannot rename `%s` as its source did, because it has a column `%s` already",
                            column,
                            current.schema().get(taken).name())
                    .remedy("Drop or rename that column with ALTER TABLE");
        }
        Metadata renamed = ColumnEdits.rename(table.toString(), current, List.of(column), name);
        return MetadataRules.complete(
                table.toString(), current, RuleColumns.rename(renamed, column, name));
    }

    private static Metadata remove(TableRef table, Metadata current, String column) {
        if (current.schema().indexOf(column) < 0) {
            return current;
        } else if (PrimaryKey.storedIn(table, current).contains(column)) {
            throw TableError.of(
                            table,
                            "cannot drop `%s` as its source did, because that column is in its primary key",
                            column)
                    .remedy("Give it the source's new key with ALTER TABLE in a deltaj catalog");
        }
        return MetadataRules.complete(
                table.toString(),
                current,
                ColumnEdits.drop(table.toString(), current, List.of(column)));
    }

    /**
     * Like {@link #apply}, and also throws what the commit would throw because of the table's
     * protocol, its catalog or the job's options. It reads no rows.
     *
     * @param current the committed metadata with the alterations that are pending
     */
    public static Metadata check(
            TableOptions options,
            DeltaLog log,
            Snapshot committed,
            Metadata current,
            Alteration alteration) {
        TableRef table = options.table();
        Metadata altered = apply(table, current, alteration);
        Transaction trial = Transaction.start(log, committed);
        trial.updateMetadata(altered);
        FeatureChecks.checkWritable(table.toString(), trial.protocol(), trial.metadata());
        if (alteration instanceof Alteration.Recreate) {
            return altered;
        }
        RuleColumns.checkGiven(options, current, altered);
        if (alteration instanceof Alteration.Remove remove) {
            ColumnEdits.checkNotClusteredBy(table.toString(), committed, current, remove.column());
        } else if (alteration instanceof Alteration.Extend extend && changesRows(extend)) {
            Fill fill = Fill.of(extend);
            Preconditions.checkArgument(
                    fill.columns().names().stream().allMatch(c -> current.schema().indexOf(c) < 0),
                    "A fill would overwrite stored values of table %s.",
                    table);
            fill.checkWritable(options, log.storage(), trial.protocol());
        }
        return altered;
    }

    /**
     * Throws unless each row of these files has a key, and one of its own.
     *
     * @param files with their statistics. They need not be committed
     */
    public static void checkUnique(
            DeltaLog log, Metadata altered, List<String> key, Iterable<AddFile> files) {
        NewKey.checkRows(log, log.snapshot().getMetadata(), altered, new PrimaryKey(key), files);
    }

    /** Whether it only adds to the metadata, so that it can share a commit with others that do. */
    public static boolean canShareCommit(Alteration alteration) {
        return alteration instanceof Alteration.SetProperties
                || (alteration instanceof Alteration.Extend && !changesRows(alteration));
    }

    static boolean changesRows(Alteration alteration) {
        return alteration instanceof Alteration.Extend extend
                ? extend.fill().length > 0
                : alteration instanceof Alteration.Truncate
                        || alteration instanceof Alteration.Drop
                        || alteration instanceof Alteration.Recreate;
    }
}
