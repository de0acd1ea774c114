package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.log.schema.StructField;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The input fields that are NOT NULL although their columns allow null, as when a job's DDL is
 * stricter than its table. Flink checks them unless the sink has taken that over.
 */
final class DeclaredNotNull {
    private final WritePlan plan;
    private final int[] fields;

    DeclaredNotNull(WritePlan plan) {
        RowType input = plan.inputType();
        List<String> names = input.getFieldNames();
        this.plan = plan;
        this.fields =
                IntStream.range(0, names.size())
                        .filter(i -> !input.getTypeAt(i).isNullable() && !plan.omits(names.get(i)))
                        .filter(
                                i ->
                                        plan.columns()
                                                .find(names.get(i))
                                                .filter(StructField::nullable)
                                                .isPresent())
                        .toArray();
    }

    void check(RowData row) {
        for (int field : fields) {
            if (row.isNullAt(field)) {
                String name = plan.inputType().getFieldNames().get(field);
                throw TableError.cannot(
                                "write to",
                                plan.root(),
                                "the job declares column `%s` as NOT NULL, and a row has null there",
                                name)
                        .as(BadRowException.of(plan.root(), Reason.NOT_NULL, name))
                        .remedy("Filter such rows out, or give them a value");
            }
        }
    }
}
