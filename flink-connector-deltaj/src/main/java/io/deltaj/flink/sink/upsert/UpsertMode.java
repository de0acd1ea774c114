package io.deltaj.flink.sink.upsert;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Spelling;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRules;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.read.PartialChangelog;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.AppendMode;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.Shuffle;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Takes a changelog: inserts and updates put a key's row, and retractions delete it. */
@Internal
public final class UpsertMode implements WriteMode {
    private static final long serialVersionUID = 1L;

    private final List<String> key;
    private final boolean alwaysShuffles;

    /**
     * Takes the key's columns in any letter case.
     *
     * @param alwaysShuffles false to chain each writer to one upstream subtask where Flink would
     *     chain an appending one
     */
    public UpsertMode(
            TableOptions options, RowType rowType, List<String> key, boolean alwaysShuffles) {
        this.alwaysShuffles = alwaysShuffles;
        // In one order, so that the order in which a job lists them does not change the key.
        this.key =
                key.stream()
                        .map(name -> fieldName(options.location(), rowType, name))
                        .distinct()
                        .sorted(String.CASE_INSENSITIVE_ORDER)
                        .toList();
        if (key.isEmpty()) {
            throw new IllegalArgumentException(
                    "The primary key of table %s needs a column.".formatted(options.location()));
        }
        new KeyEncoder(rowType, this.key);
    }

    private static String fieldName(Location table, RowType rowType, String name) {
        List<String> names = rowType.getFieldNames();
        return names.stream()
                .filter(name::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(
                        () ->
                                new IllegalArgumentException(
                                        "The rows for table %s lack the primary key column `%s`. Did you mean `%s`?"
                                                .formatted(
                                                        table,
                                                        name,
                                                        Spelling.nearest(name, names).orElse(""))));
    }

    @Override
    public String name() {
        return "upsert";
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
    public boolean isKeyed() {
        return true;
    }

    @Override
    public Map<String, String> newTableProperties() {
        return Map.of(TableProperty.DELETION_VECTORS.key(), "true");
    }

    @Override
    public void check(TableRef table, Metadata metadata) {
        if (TableProperty.APPEND_ONLY.get(metadata)) {
            throw needs(table.toString(), "is append-only", TableProperty.APPEND_ONLY, false);
        }
        if (!TableProperty.DELETION_VECTORS.get(metadata)) {
            throw withoutVectors(table.toString());
        }
        for (String column : key) {
            if (metadata.schema().indexOf(column) < 0) {
                throw new DeltaException(
                        "Table %s no longer has the primary key column `%s`. Give the column that name again and restore the job, and stop the job with a savepoint before you rename a key."
                                .formatted(table, column));
            }
        }
        KeyRules.check(table.toString(), key, metadata);
    }

    static DeltaException withoutVectors(String table) {
        return needs(table, "does not use deletion vectors", TableProperty.DELETION_VECTORS, true);
    }

    private static DeltaException needs(
            String table, String cause, TableProperty<Boolean> property, boolean value) {
        return new DeltaException(
                "Table %s %s, so it cannot take upserts. In a deltaj catalog, run: ALTER TABLE delta.`%s` SET ('%s' = '%s'). To append instead, leave out the primary key, and drop it if the table stores one."
                        .formatted(table, cause, table.replace("`", "``"), property.key(), value));
    }

    @Override
    public DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        PartialChangelog.orderInputOf(key, input.getTransformation());
        // Either way, the rows that one subtask sends for a key reach one writer, in order.
        return alwaysShuffles || input.getTransformation() instanceof PartitionTransformation
                ? Shuffle.byHash(input, new Router(rowType, key))
                : input.forward();
    }

    @Override
    public ModeWriter createWriter(WriterContext context) throws IOException {
        return new UpsertWriter(context, key);
    }

    @Override
    public ModeCommitter createCommitter(CommitterContext context) throws IOException {
        return UpsertCommitter.open(context, key);
    }

    /** A row with a null in its key goes anywhere, and its writer refuses it. */
    private static final class Router implements Shuffle.RowHash {
        private static final long serialVersionUID = 1L;

        private final RowType rowType;
        private final List<String> key;
        private transient @Nullable KeyEncoder encoder;
        private transient @Nullable KeyHasher hasher;

        Router(RowType rowType, List<String> key) {
            this.rowType = rowType;
            this.key = key;
        }

        @Override
        public int of(RowData row) {
            if (encoder == null || hasher == null) {
                encoder = new KeyEncoder(rowType, key);
                hasher = new KeyHasher(0, 0);
            }
            encoder.encode(row);
            hasher.hash(encoder.bytes(), encoder.length());
            return (int) hasher.low();
        }
    }
}
