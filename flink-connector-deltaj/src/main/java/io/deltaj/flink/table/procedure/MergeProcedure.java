package io.deltaj.flink.table.procedure;

import io.deltaj.common.Internal;
import io.deltaj.flink.sink.rowlevel.MergeMode;
import io.deltaj.flink.table.merge.MergeCatalog;
import io.deltaj.flink.table.merge.MergeJob;

import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code sys.merge_into}. */
@Internal
public final class MergeProcedure implements Procedure {
    private static final String RESULT =
            "rows_inserted BIGINT, rows_updated BIGINT, rows_deleted BIGINT, version BIGINT";

    private final ProcedureRunner runner;

    MergeProcedure(ProcedureRunner runner) {
        this.runner = runner;
    }

    @ProcedureHint(output = @DataTypeHint("ROW<" + RESULT + ">"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "statement", isOptional = true) @Nullable String statement)
            throws Exception {
        if (statement == null) {
            throw new IllegalArgumentException(
                    "The argument statement is required. Give it, or check its spelling.");
        }
        MergeCatalog catalog =
                new MergeCatalog(runner.catalogName(), runner.catalog(), runner.directory());
        MergeMode.Outcome done = MergeJob.run(runner.environment(context), catalog, statement);
        return new Row[] {
            ResultRows.named(
                    RESULT, Row.of(done.inserted(), done.updated(), done.deleted(), done.version()))
        };
    }
}
