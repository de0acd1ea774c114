package io.deltaj.log.constraint;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.Literal;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.Set;
import java.util.stream.Collectors;

/**
 * One expression of a table's metadata, over rows in the order of the table's whole schema. It
 * fails with a {@link DeltaException} that names the table, the rule and the row's values.
 */
@Internal
public final class Rule {
    private static final int MAX_SHOWN_LENGTH = 100;

    private final Location table;
    private final StructType schema;
    private final String description;
    private final Expression expression;
    private final Evaluator evaluator;

    Rule(
            Location table,
            StructType schema,
            String description,
            Expression expression,
            Evaluator evaluator) {
        this.table = table;
        this.schema = schema;
        this.description = description;
        this.expression = expression;
        this.evaluator = evaluator;
    }

    /** Returns words such as "the CHECK constraint `adult` (age >= 18)". */
    public String description() {
        return description;
    }

    /** Returns the columns that it reads. */
    public Set<Column> columns() {
        return Expressions.columns(expression);
    }

    Expression expression() {
        return expression;
    }

    /** Computes a generated or default value, in the column's type. */
    public @Nullable Object evaluate(Evaluator.Row row) {
        try {
            return evaluator.evaluate(row);
        } catch (IllegalArgumentException e) {
            throw new DeltaException(
                    "Table %s cannot evaluate %s for %s. %s Correct or filter out such rows."
                            .formatted(table, description, show(row), e.getMessage()),
                    e);
        }
    }

    /** Fails unless the condition is true. In Delta, null is a violation too. */
    public void enforce(Evaluator.Row row) {
        if (!(evaluate(row) instanceof Boolean holds && holds)) {
            throw new DeltaException(
                    "Table %s refuses %s: it violates %s. Correct or filter out such rows."
                            .formatted(table, show(row), description));
        }
    }

    private String show(Evaluator.Row row) {
        return columns().isEmpty()
                ? "a row"
                : columns().stream()
                        .map(column -> column + " = " + show(column, row))
                        .collect(Collectors.joining(", ", "the row with ", ""));
    }

    private String show(Column column, Evaluator.Row row) {
        Evaluator field = Evaluator.bind(column, schema);
        Object value = field.evaluate(row);
        if (value == null || value instanceof Evaluator.Row) {
            return value == null ? "NULL" : "(...)";
        }
        String text = new Literal(value, field.type()).toString();
        return text.length() > MAX_SHOWN_LENGTH
                ? text.substring(0, MAX_SHOWN_LENGTH) + "..."
                : text;
    }
}
