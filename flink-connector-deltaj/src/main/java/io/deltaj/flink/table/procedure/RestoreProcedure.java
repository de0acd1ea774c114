package io.deltaj.flink.table.procedure;

import static io.deltaj.flink.table.procedure.ProcedureRunner.ERROR;
import static io.deltaj.flink.table.procedure.ProcedureRunner.NAMES;

import io.deltaj.flink.maintenance.restore.RestoreResult;
import io.deltaj.flink.options.Timestamps;
import io.deltaj.flink.table.schema.SqlSession;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

import java.time.Instant;

/** {@code sys.restore}. */
@Internal
public final class RestoreProcedure implements Procedure {
    private static final String RESULT =
            "version BIGINT, restored_version BIGINT, files_restored BIGINT, bytes_restored BIGINT,"
                    + " files_removed BIGINT, bytes_removed BIGINT, active_files BIGINT, active_bytes"
                    + " BIGINT, as_of TIMESTAMP_LTZ(3)";

    private final ProcedureRunner runner;

    RestoreProcedure(ProcedureRunner runner) {
        this.runner = runner;
    }

    @ProcedureHint(output = @DataTypeHint("ROW<" + NAMES + RESULT + ERROR + ">"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "table_name", isOptional = true) @Nullable String tableName,
            @ArgumentHint(name = "version", isOptional = true) @Nullable Long version,
            @ArgumentHint(name = "as_of", isOptional = true) @Nullable String asOf)
            throws Exception {
        if (version != null && asOf == null) {
            if (tableName != null && runner.parse(tableName).isWildcard()) {
                throw new IllegalArgumentException(
                        "Cannot restore %s to version %d: each table numbers its own versions. Name one table, or give as_of to restore them all to one time."
                                .formatted(tableName, version));
            }
            return runner.forEach(
                    tableName, RESULT, table -> row(table.restoreToVersion(version), null));
        } else if (version == null && asOf != null) {
            Instant time = parse(context, tableName, asOf);
            return runner.forEach(
                    tableName, RESULT, table -> row(table.restoreToTimestamp(time), time));
        }
        throw ProcedureRunner.invalid(
                        tableName, "a restore takes exactly one of the arguments version and as_of")
                .remedy("Give one of them");
    }

    private static Instant parse(
            ProcedureContext context, @Nullable String tableName, String text) {
        try {
            return Timestamps.parse(
                    text, SqlSession.zone(context.getExecutionEnvironment().getConfiguration()));
        } catch (IllegalArgumentException e) {
            throw ProcedureRunner.invalid(
                            tableName, "as_of is not valid. %s", String.valueOf(e.getMessage()))
                    .withQuotedRemedy();
        }
    }

    private static Row row(RestoreResult result, @Nullable Instant asOf) {
        return Row.of(
                result.version(),
                result.restoredVersion(),
                result.filesRestored(),
                result.bytesRestored(),
                result.filesRemoved(),
                result.bytesRemoved(),
                result.activeFiles(),
                result.activeBytes(),
                asOf);
    }
}
