package io.deltaj.flink.table.procedure;

import io.deltaj.flink.maintenance.optimize.OptimizeResult;
import io.deltaj.flink.maintenance.vacuum.Vacuum;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code sys.maintain}: optimize and then vacuum, table by table. */
@Internal
public final class MaintainProcedure implements Procedure {
    private static final String OPTIMIZED =
            "files_removed BIGINT, files_added BIGINT, deleted_rows_purged BIGINT, zorder_by"
                    + " STRING";
    private static final String RESULT =
            OPTIMIZED
                    + ", "
                    + VacuumProcedure.SUMMARY
                    + ", force BOOLEAN, optimize BOOLEAN, vacuum BOOLEAN, dry_run BOOLEAN";

    private final Targets targets;

    MaintainProcedure(Targets targets) {
        this.targets = targets;
    }

    @ProcedureHint(
            arguments = {
                @ArgumentHint(
                        name = "table_name",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(name = "dry_run", type = @DataTypeHint("BOOLEAN"), isOptional = true),
                @ArgumentHint(
                        name = "zorder_by",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "retain_hours",
                        type = @DataTypeHint("DOUBLE"),
                        isOptional = true),
                @ArgumentHint(name = "force", type = @DataTypeHint("BOOLEAN"), isOptional = true),
                @ArgumentHint(
                        name = "optimize",
                        type = @DataTypeHint("BOOLEAN"),
                        isOptional = true),
                @ArgumentHint(name = "vacuum", type = @DataTypeHint("BOOLEAN"), isOptional = true)
            },
            output = @DataTypeHint("ROW<" + Targets.NAMES + RESULT + Targets.ERROR + ">"))
    public Row[] call(
            ProcedureContext context,
            @Nullable String tableName,
            @Nullable Boolean dryRun,
            @Nullable String zOrderBy,
            @Nullable Double retainHours,
            @Nullable Boolean force,
            @Nullable Boolean optimize,
            @Nullable Boolean vacuum)
            throws Exception {
        boolean onlyPlan = Targets.required(dryRun, "dry_run");
        boolean forced = Boolean.TRUE.equals(force);
        boolean optimizes = !Boolean.FALSE.equals(optimize);
        boolean vacuums = !Boolean.FALSE.equals(vacuum);
        return targets.forEach(
                tableName,
                RESULT,
                table -> {
                    Vacuum cleaner =
                            VacuumProcedure.prepare(table, retainHours, forced).dryRun(onlyPlan);
                    if (vacuums) {
                        // A retention that will be refused should not cost a rewrite first.
                        cleaner.check();
                    }
                    Row optimized = Results.blank(OPTIMIZED);
                    if (optimizes) {
                        OptimizeResult result =
                                table.optimize()
                                        .zOrderBy(zOrderBy)
                                        .dryRun(onlyPlan)
                                        .run(context.getExecutionEnvironment());
                        optimized =
                                Row.of(
                                        result.filesRemoved(),
                                        result.filesAdded(),
                                        result.deletedRowsPurged(),
                                        OptimizeProcedure.zOrderColumns(result));
                    }
                    Row vacuumed =
                            vacuums
                                    ? VacuumProcedure.summary(
                                            cleaner.run(context.getExecutionEnvironment()))
                                    : Results.blank(VacuumProcedure.SUMMARY);
                    return Row.join(
                            optimized, vacuumed, Row.of(forced, optimizes, vacuums, onlyPlan));
                });
    }
}
