package io.deltaj.log.feature;

import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

/**
 * Checks that a generated column has the type of its expression. Otherwise Spark refuses to alter
 * the table.
 */
final class GeneratedColumns {
    private GeneratedColumns() {}

    /** Checks the generated columns whose expression is new to the table. */
    static void checkTypes(String table, @Nullable Metadata existing, StructType schema) {
        for (StructField column : schema.fields()) {
            if (column.metadata().get(FieldKeys.GENERATION_EXPRESSION) instanceof String sql
                    && (existing == null || !hasExpression(existing.schema(), sql))) {
                DataType type = typeOf(sql, schema);
                if (type != null && !type.equals(column.type())) {
                    throw TableError.of(
                                    table,
                                    "cannot generate column `%s` of type %s from %s, which is of type %s",
                                    column.name(),
                                    column.type(),
                                    sql,
                                    type)
                            .remedy("Add a CAST");
                }
            }
        }
    }

    private static boolean hasExpression(StructType schema, String sql) {
        return schema.fields().stream()
                .anyMatch(old -> sql.equals(old.metadata().get(FieldKeys.GENERATION_EXPRESSION)));
    }

    /**
     * Returns null if the expression cannot be evaluated; the commit refuses such an expression
     * later.
     */
    private static @Nullable DataType typeOf(String sql, StructType schema) {
        try {
            return Evaluator.bind(Expressions.parse(sql, schema), schema).type();
        } catch (IllegalArgumentException e) {
            return null;
        }
    }
}
