package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.StructField;

import org.jspecify.annotations.Nullable;

import java.time.ZoneOffset;
import java.util.Map;

/**
 * Decides from partition values and statistics which files a condition may match. It is
 * thread-safe.
 */
@Internal
public final class FileFilter {
    private final Metadata metadata;

    private final Evaluator condition;
    private final SkippingPlan plan;
    private final boolean partitionsDecide;
    private final StatsReader reader;
    private final LooseBounds bounds;

    private FileFilter(Metadata metadata, Expression filter) {
        this.metadata = metadata;

        condition = Evaluator.bindCondition(filter, metadata.schema(), ZoneOffset.UTC);
        plan = new SkippingPlan(metadata, filter);
        partitionsDecide = plan.readsOnlyPartitions(filter);
        reader = new StatsReader(plan.columns());
        bounds =
                new LooseBounds(
                        TableProperty.STATS_STRING_PREFIX_LENGTH.get(metadata.configuration()));
    }

    /**
     * Prepares a filter for the files of a table.
     *
     * @throws IllegalArgumentException if the filter is not a condition on the table's columns
     */
    public static FileFilter of(Metadata metadata, Expression filter) {
        return new FileFilter(metadata, filter);
    }

    /** Returns whether only partition columns are read, so that {@link #mayMatch} is exact. */
    public boolean partitionsDecide() {
        return partitionsDecide;
    }

    /** Returns false only if no row of the file matches. */
    public boolean mayMatch(FileAction file) {
        if (file instanceof RemoveFile && file.partitionValues().isEmpty()) {
            // A remove need not repeat the partition values.
            return true;
        }
        return partitionsDecide
                ? matchesAll(file)
                : plan.mayMatch(new File(file.partitionValues(), stats(file)));
    }

    /** Returns true only if partition values show that every row of the file matches. */
    public boolean matchesAll(FileAction file) {
        return partitionsDecide && condition.test(new File(file.partitionValues(), null));
    }

    private static @Nullable String stats(FileAction file) {
        if (file instanceof AddFile add) {
            return add.stats();
        }
        return file instanceof RemoveFile remove ? remove.stats() : null;
    }

    /** One file's partition values and statistics, parsed lazily as the plan asks for them. */
    private final class File implements SkippingPlan.Group, Evaluator.Row {
        private final Map<String, String> partitionValues;
        private final @Nullable String json;
        private final @Nullable ColumnStats[] columns = new ColumnStats[plan.columns().size()];
        private StatsReader.@Nullable Parsed parsed;

        File(Map<String, String> partitionValues, @Nullable String json) {
            this.partitionValues = partitionValues;
            this.json = json;
        }

        @Override
        public long rowCount() {
            return parsed().rowCount();
        }

        @Override
        public ColumnStats column(int index) {
            ColumnStats stats = columns[index];
            if (stats == null) {
                stats = bounds.loosen(parsed().column(index), plan.columns().get(index).field());
                columns[index] = stats;
            }
            return stats;
        }

        @Override
        public boolean partitionMayEvaluateTo(Evaluator part, boolean result) {
            try {
                return part.evaluate(this) instanceof Boolean value && value == result;
            } catch (IllegalArgumentException e) {
                // Keep the file: short-circuit evaluation may skip this part of the condition for
                // every row.
                return true;
            }
        }

        @Override
        public @Nullable Object get(int index) {
            StructField field = metadata.schema().get(index);
            try {
                return PartitionValues.read(metadata, field, partitionValues);
            } catch (IllegalArgumentException e) {
                throw TableError.in(
                                "with id " + metadata.id(),
                                "its log has a bad value of the partition column `%s`. %s",
                                field.name(),
                                e.getMessage())
                        .withQuotedRemedy();
            }
        }

        private StatsReader.Parsed parsed() {
            if (parsed == null) {
                parsed = reader.read(json);
            }
            return parsed;
        }
    }
}
