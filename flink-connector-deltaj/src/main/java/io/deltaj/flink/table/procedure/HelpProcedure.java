package io.deltaj.flink.table.procedure;

import io.deltaj.flink.table.system.HelpRows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** {@code sys.help}. */
@Internal
public final class HelpProcedure implements Procedure {

    @ProcedureHint(output = @DataTypeHint("ROW<" + HelpRows.COLUMNS + ">"))
    public Row[] call(ProcedureContext context) {
        return HelpRows.rows().stream()
                .map(row -> ResultRows.named(HelpRows.COLUMNS, row))
                .toArray(Row[]::new);
    }
}
