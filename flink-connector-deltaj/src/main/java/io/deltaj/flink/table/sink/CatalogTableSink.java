package io.deltaj.flink.table.sink;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.table.catalog.StagedTable;
import org.apache.flink.table.connector.sink.abilities.SupportsDeletePushDown;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Adds CREATE TABLE AS and REPLACE TABLE AS. Definition and rows are one commit, made by the job:
 * Flink's staging hook would run only after the job has been reported as finished.
 */
sealed class CatalogTableSink extends DeltaTableSink implements SupportsStaging {
    private @Nullable StagingPurpose purpose;

    CatalogTableSink(SqlTable declared) {
        super(declared);
        if (declared.origin() == SqlTable.Origin.REPLACEMENT) {
            purpose = StagingPurpose.REPLACE_TABLE_AS;
        } else if (declared.origin() == SqlTable.Origin.CREATED_WITH_ROWS) {
            purpose = StagingPurpose.CREATE_TABLE_AS_IF_NOT_EXISTS;
        }
    }

    /** Lets Flink offer it a DELETE's condition. */
    static final class DeletingPartitions extends CatalogTableSink
            implements SupportsDeletePushDown {
        DeletingPartitions(SqlTable declared) {
            super(declared);
        }
    }

    /** An aborted job has committed nothing, and its files are left to vacuum. */
    private record CommittedByTheJob() implements StagedTable {
        @Override
        public void begin() {}

        @Override
        public void commit() {}

        @Override
        public void abort() {}
    }

    @Override
    public StagedTable applyStaging(StagingContext context) {
        purpose = context.getStagingPurpose();
        return new CommittedByTheJob();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        return skipsQuery()
                ? new SkippedQuery(declared.options().location().toString())
                : super.getSinkRuntimeProvider(context);
    }

    /** Whether the statement is CREATE TABLE IF NOT EXISTS AS, and the table exists. */
    private boolean skipsQuery() {
        if (declared.origin() == SqlTable.Origin.ALREADY_CREATED) {
            // A restored job is the one that created the table, and goes on filling it.
            return !SqlTable.resumesFromSavepoint(declared.session());
        }
        return purpose == StagingPurpose.CREATE_TABLE_AS_IF_NOT_EXISTS && openLog().tableExists();
    }

    private DeltaLog openLog() {
        return DeltaLog.open(declared.options().location(), declared.options().storage());
    }

    @Override
    boolean keepsDefinition() {
        return purpose == null && declared.origin() == SqlTable.Origin.CATALOG;
    }

    @Override
    Sink<RowData> insertion() {
        if (purpose == null) {
            return super.insertion();
        }
        TableOptions options = declared.options();
        DeltaLog log = openLog();
        Snapshot existing = log.update();
        if (!existing.exists() && SqlTable.resumesFromSavepoint(declared.session())) {
            // The savepoint may be of a release that wrote its files without reserving the folder.
            TableFolder.reserve(log);
        }
        boolean replaces =
                purpose == StagingPurpose.REPLACE_TABLE_AS
                        || purpose == StagingPurpose.CREATE_OR_REPLACE_TABLE_AS;
        DeltaSinkBuilder sink =
                builder()
                        .tableDefinition(
                                TableConverter.toDelta(
                                        options,
                                        declared.table(),
                                        replaces && existing.exists()
                                                ? existing.getMetadata()
                                                : null));
        return (replaces ? sink.replaceTable() : sink.createWithData()).build();
    }

    @Override
    DeltaTableSink blank() {
        CatalogTableSink copy = (CatalogTableSink) of(declared);
        copy.purpose = purpose;
        return copy;
    }
}
