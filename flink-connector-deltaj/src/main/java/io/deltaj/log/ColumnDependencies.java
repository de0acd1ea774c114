package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Protects the columns that constraints, invariants and generated columns refer to. Their
 * expressions are SQL text, which a schema change does not rewrite.
 */
record ColumnDependencies(String table, Metadata before, Metadata after) {

    /** Refuses to drop, rename or retype a column that a remaining expression depends on. */
    void check() {
        after.configuration()
                .forEach(
                        (key, sql) -> {
                            if (key.startsWith(TableProperty.CONSTRAINT_PREFIX)
                                    && sql.equals(before.configuration().get(key))) {
                                checkUnchanged(sql, "the constraint '" + key + "'");
                            }
                        });
        FieldWalker.forEach(after.schema(), this::checkRulesOf);
    }

    private void checkRulesOf(List<String> path, StructField field) {
        if (field.metadata().get(FieldKeys.GENERATION_EXPRESSION) instanceof String sql) {
            String dependent = "the generated column " + FieldWalker.display(path);
            checkUnchanged(sql, dependent);
            if (before.schema()
                    .find(path)
                    .filter(f -> !f.type().equals(field.type()))
                    .isPresent()) {
                throw refusal(path, dependent, sql);
            }
        }
        if (field.metadata().get(FieldKeys.INVARIANTS) instanceof String json
                && Json.parseObject(json).get("expression") instanceof Map<?, ?> invariant
                && invariant.get("expression") instanceof String sql) {
            checkUnchanged(sql, "the invariant of " + FieldWalker.display(path));
        }
    }

    private void checkUnchanged(String sql, String dependent) {
        for (List<String> path : columnsIn(sql)) {
            Optional<StructField> old = before.schema().find(path);
            if (old.isPresent()
                    && after.schema().find(path).filter(now -> isSame(old.get(), now)).isEmpty()) {
                throw refusal(path, dependent, sql);
            }
        }
    }

    private static boolean isSame(StructField old, StructField now) {
        return old.type().toString().equals(now.type().toString())
                && (ColumnMapping.fieldId(old).isEmpty()
                        || ColumnMapping.fieldId(old).equals(ColumnMapping.fieldId(now)));
    }

    private List<List<String>> columnsIn(String sql) {
        try {
            return Expressions.columns(Expressions.parse(sql, before.schema())).stream()
                    .map(Column::path)
                    .toList();
        } catch (IllegalArgumentException | DeltaException unparsable) {
            // Assume that the expression uses every column whose name occurs in its text.
            StructType schema = before.schema();
            return schema.names().stream()
                    .filter(
                            name ->
                                    FieldWalker.fold(sql)
                                            .contains(FieldWalker.fold(name).replace("`", "``")))
                    .map(List::of)
                    .toList();
        }
    }

    private DeltaException refusal(List<String> column, String dependent, String sql) {
        return TableError.of(
                        table,
                        "cannot drop, rename or retype column %s, because %s depends on it: %s",
                        FieldWalker.display(column),
                        dependent,
                        sql)
                .remedy("Drop that first");
    }
}
