package io.deltaj.flink.table.procedure;

import static io.deltaj.flink.table.procedure.ProcedureRunner.ERROR;
import static io.deltaj.flink.table.procedure.ProcedureRunner.NAMES;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code sys.drop_consumer}. */
@Internal
public final class DropConsumerProcedure implements Procedure {
    private static final String RESULT = "consumer_id STRING, dropped BOOLEAN";

    private final ProcedureRunner runner;

    DropConsumerProcedure(ProcedureRunner runner) {
        this.runner = runner;
    }

    @ProcedureHint(output = @DataTypeHint("ROW<" + NAMES + RESULT + ERROR + ">"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "table_name", isOptional = true) @Nullable String tableName,
            @ArgumentHint(name = "consumer_id", isOptional = true) @Nullable String consumerId)
            throws Exception {
        String id = ProcedureRunner.required(tableName, consumerId, "consumer_id");
        return runner.forEach(tableName, RESULT, table -> Row.of(id, table.dropConsumer(id)));
    }
}
