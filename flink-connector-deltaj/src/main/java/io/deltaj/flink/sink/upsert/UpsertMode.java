package io.deltaj.flink.sink.upsert;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.read.SinkAwareChangelog;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.AppendMode;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.Shuffle;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.commit.UpsertCommitter;
import io.deltaj.flink.sink.upsert.commit.UpsertRefusals;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.writer.UpsertWriter;
import io.deltaj.log.AppendOnly;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * Writes a changelog by key: +I and +U put the key's row, and -U and -D delete it, as far as the
 * {@link ChangeRules} allow.
 */
@Internal
public final class UpsertMode implements WriteMode {
    private static final long serialVersionUID = 1L;

    public static final String NAME = "upsert";

    private final PrimaryKey key;
    private final ChangeRules rules;
    private final List<String> unstoredFields;
    private final boolean alwaysShuffles;

    /**
     * Checks that rows of this type have the key's columns.
     *
     * @param alwaysShuffles false to chain each writer to one upstream subtask where Flink would
     *     chain an appending writer
     */
    public UpsertMode(
            TableRef table,
            RowType rowType,
            PrimaryKey key,
            ChangeRules rules,
            List<String> unstoredFields,
            boolean alwaysShuffles) {
        this.rules = rules;
        this.unstoredFields = List.copyOf(unstoredFields);
        this.key = key.bind(table, rowType);
        this.alwaysShuffles = alwaysShuffles;
    }

    @Override
    public String name() {
        return NAME;
    }

    /** Appended files that were pending when the table got its key are committed as puts. */
    @Override
    public boolean canCommit(String mode, Snapshot table) {
        return mode.equals(name())
                || (mode.equals(AppendMode.NAME)
                        && table.exists()
                        && table.getMetadata().configuration().containsKey(StoredKey.PROPERTY));
    }

    @Override
    public PrimaryKey key() {
        return key;
    }

    @Override
    public boolean takesPartialRows() {
        return rules.merge() == Merge.PARTIAL;
    }

    @Override
    public List<String> unstoredFields() {
        return unstoredFields;
    }

    @Override
    public Map<String, String> newTableProperties() {
        return key.newTableProperties();
    }

    @Override
    public void check(TableRef table, Metadata metadata) {
        AppendOnly.checkRowsMayChange(table, metadata, UpsertRefusals.APPEND_INSTEAD);
        if (!TableProperty.DELETION_VECTORS.get(metadata)) {
            throw UpsertRefusals.withoutVectors(table);
        }
        for (String column : key.columns()) {
            if (metadata.columns().find(column).isEmpty()) {
                throw TableError.of(table, "no longer has the primary key column `%s`", column)
                        .remedy(
                                "Give the column that name again and restore the job, and stop the job with a savepoint before you rename a key");
            }
        }
        for (String column : rules.orderBy()) {
            if (metadata.columns().find(column).isEmpty()) {
                throw TableError.of(
                                table, "has no column `%s`, which 'sink.order-by' names", column)
                        .remedy(
                                "Name a column of the table, so that each row keeps its order value");
            }
        }
        key.checkCanWrite(table, metadata);
    }

    @Override
    public DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        SinkAwareChangelog.orderInputOf(key.columns(), input.getTransformation());
        // Either way, the rows that one subtask sends for a key reach one writer, in order.
        return alwaysShuffles || input.getTransformation() instanceof PartitionTransformation
                ? Shuffle.byRange(input, key.routingHash(rowType)::of)
                : input.forward();
    }

    @Override
    public ModeWriter createWriter(WriterContext context) throws IOException {
        return UpsertWriter.open(context, key, rules, alwaysShuffles);
    }

    @Override
    public ModeCommitter createCommitter(CommitterContext context) throws IOException {
        return new UpsertCommitter(context, key);
    }
}
