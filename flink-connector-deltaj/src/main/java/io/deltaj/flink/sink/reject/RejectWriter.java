package io.deltaj.flink.sink.reject;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.ProtocolUpgrade;
import io.deltaj.parquet.Compression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Applies the sink's {@link BadRowPolicy}, and writes the rejected rows into files of the {@link
 * RejectsTable}. It opens nothing before the first of them.
 */
@Internal
public final class RejectWriter implements Closeable {
    private static final RowType ROW_TYPE = TypeMapping.toFlink(RejectsTable.SCHEMA);
    private static final int BUDGET_DIVISOR = 4;

    private final TableRef table;
    private final BadRowPolicy policy;
    private final WriterResources resources;
    private volatile @Nullable TableWriter files;
    private @Nullable RowType lastType;
    private @Nullable RowJson json;
    private long rows;

    /** Uses at most a quarter of the given budget. */
    public RejectWriter(SinkSpec spec, WriterResources resources) {
        this(spec.table(), BadRowPolicy.of(spec), resources);
    }

    public RejectWriter(TableRef table, BadRowPolicy policy, WriterResources resources) {
        this.table = table;
        this.policy = policy;
        this.resources = resources;
    }

    /** Returns the resources that the rejected rows leave to the other rows. */
    public WriterResources remainingResources() {
        return new WriterResources(
                () -> {
                    long budget = resources.memoryBudget();
                    return budget - Math.min(budget / BUDGET_DIVISOR, bufferedBytes());
                },
                resources.temporaryDirectory());
    }

    /** Writes a row, or throws if the sink does not reject rows. The caller may reuse the row. */
    public void refuse(RowData row, RowType type, List<String> omitted, BadRowException cause)
            throws IOException {
        policy.throwUnlessRejecting(cause);
        if (json == null || !type.equals(lastType)) {
            json = new RowJson(type, omitted);
            lastType = type;
        }
        write(rowOf(row.getRowKind().shortString(), json.print(row), cause));
    }

    /** Writes a result of {@link #rowOf}, whatever the policy. */
    public void write(RowData rejected) throws IOException {
        open().write(rejected);
        rows++;
    }

    /** Returns the row of {@link RejectsTable#SCHEMA} that stands for some input. */
    public static RowData rowOf(String kind, String json, BadRowException cause) {
        return GenericRowData.of(
                TimestampData.fromInstant(Instant.now()),
                StringData.fromString(reason(cause)),
                StringData.fromString(kind),
                StringData.fromString(json));
    }

    /** Leaves out the table's location, which would be wrong once the table is moved or copied. */
    private static String reason(BadRowException cause) {
        String table = Pattern.quote(cause.table());
        return cause.reason()
                + ": "
                + String.valueOf(cause.getMessage())
                        .replaceFirst("^(Cannot write to table|Table) " + table + ": ", "")
                        .replaceFirst("^Table " + table, "the table");
    }

    private TableWriter open() {
        TableWriter writer = files;
        if (writer == null) {
            TableRef rejects = RejectsTable.of(table);
            Metadata metadata = RejectsTable.definition();
            FileSettings settings =
                    new FileSettings(
                            rejects.location(),
                            metadata,
                            ProtocolUpgrade.lowest(metadata),
                            Compression.SNAPPY,
                            DeltaOptions.SINK_TARGET_FILE_SIZE.defaultValue().getBytes(),
                            List.of());
            writer =
                    TableWriter.open(
                            rejects.storage(),
                            WritePlan.of(settings, ROW_TYPE),
                            resources.divide(BUDGET_DIVISOR));
            files = writer;
        }
        return writer;
    }

    /** Makes the rows since the last flush durable. The paths are relative to the rejects. */
    public List<AddFile> flush() throws IOException {
        TableWriter writer = files;
        return writer == null ? List.of() : writer.flush();
    }

    /** Returns how many rows it has been given in all. */
    public long rows() {
        return rows;
    }

    /** Returns the heap bytes held. Thread-safe. */
    public long bufferedBytes() {
        TableWriter writer = files;
        return writer == null ? 0 : writer.bufferedBytes();
    }

    /** Discards the rows since the last flush. The next row opens new files. */
    @Override
    public void close() throws IOException {
        TableWriter writer = files;
        files = null;
        if (writer != null) {
            writer.close();
        }
    }
}
