package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.Shuffle;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.AppendOnly;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.conflict.MetadataChangedException;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.schema.StructType;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.time.ZoneId;
import java.util.Optional;
import java.util.UUID;
import java.util.function.ToLongFunction;

/** Inserts, updates and deletes rows of one version, as a {@link ClausePlan} says. */
@Internal
public final class MergeMode implements WriteMode {
    private static final long serialVersionUID = 1L;

    /** The commit carries this tag with the statement's id, by which the client finds it. */
    private static final String TAG = "deltaj.merge";

    /** Inserted rows change writer this often, so that a few of them make few files. */
    private static final int INSERTS_PER_TURN = 1 << 15;

    private final String id = UUID.randomUUID().toString();
    private final long startMillis = System.currentTimeMillis();
    private final ReadVersion read;
    private final ClausePlan plan;
    private final Expression filter;

    /**
     * What a MERGE did.
     *
     * @param version its commit, or the version that it read if it changed nothing
     */
    public record Outcome(long inserted, long updated, long deleted, long version) {}

    private MergeMode(Snapshot read, ClausePlan plan, Expression filter) {
        this.read = ReadVersion.of(read);
        this.plan = plan;
        this.filter = filter;
    }

    /**
     * Plans a statement, or throws if the table does not allow it.
     *
     * @param schema the table's schema after the statement
     * @param filter true for every row of the table that the statement reads
     */
    public static MergeMode of(
            TableOptions options,
            Snapshot read,
            StructType schema,
            ClausePlan plan,
            Expression filter,
            ZoneId zone) {
        Metadata metadata = read.getMetadata();
        if (!plan.onlyInserts()) {
            AppendOnly.checkRowsMayChange(options.table(), metadata);
        }
        if (plan.inserts()) {
            FeatureChecks.checkWritable(options.table().toString(), read.getProtocol(), metadata);
        }
        if (!plan.onlyDeletes()) {
            PrimaryKey.storedIn(options.table(), metadata).checkCanWrite(options.table(), metadata);
            Metadata evolved =
                    schema.equals(read.getSchema())
                            ? metadata
                            : MetadataRules.merge(options.table().toString(), metadata, schema);
            new MergeRows(plan, FileSettings.of(options, read, evolved, read.getProtocol()), zone)
                    .writePlan();
        }
        return new MergeMode(read, plan, filter);
    }

    @Override
    public String name() {
        return "MERGE";
    }

    @Override
    public boolean commitsOnceAtEnd() {
        return true;
    }

    @Override
    public boolean addsRows() {
        return plan.inserts();
    }

    /** One writer gets all rows of a file, because a commit can change a file only once. */
    @Override
    public DataStream<RowData> distribute(DataStream<RowData> input, RowType rowType) {
        int[] inserts = {0};
        return Shuffle.byHash(
                input,
                row ->
                        row.isNullAt(ClausePlan.FILE)
                                ? inserts[0]++ / INSERTS_PER_TURN
                                : row.getString(ClausePlan.FILE).hashCode());
    }

    @Override
    public ModeWriter createWriter(WriterContext context) {
        Snapshot snapshot = read.snapshotIn(context.log());
        if (!context.snapshot().getMetadata().equals(snapshot.getMetadata())) {
            throw new MetadataChangedException(
                    context.log().getPath(), context.snapshot().getVersion());
        }
        return new MergeWriter(context, snapshot, plan);
    }

    @Override
    public ModeCommitter createCommitter(CommitterContext context) {
        return new MergeCommitter(
                context,
                read.snapshotIn(context.log()),
                plan,
                filter,
                plan.operation().withTag(TAG, id),
                startMillis);
    }

    /** Looks for this statement's commit among those after the version that it read. */
    public Optional<Outcome> findCommit(DeltaLog log) {
        for (long version = log.update().getVersion(); version > read.version(); version--) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                throw TableError.in(
                                log.root(),
                                "its log was cleaned up before the MERGE could read its result")
                        .remedy("Look at the table's rows before you run it again");
            }
            CommitInfo info = commit.get().getCommitInfo().orElse(null);
            if (info != null && id.equals(info.tags().get(TAG))) {
                ToLongFunction<String> rows =
                        metric -> Long.parseLong(info.operationMetrics().getOrDefault(metric, "0"));
                return Optional.of(
                        new Outcome(
                                rows.applyAsLong(MergeAction.INSERT.metric()),
                                rows.applyAsLong(MergeCommitter.UPDATED_ROWS),
                                rows.applyAsLong(MergeCommitter.DELETED_ROWS),
                                version));
            }
        }
        return Optional.empty();
    }
}
