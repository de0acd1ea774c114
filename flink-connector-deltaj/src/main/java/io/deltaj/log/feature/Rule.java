package io.deltaj.log.feature;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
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
 * A constraint, invariant, generation expression or default, bound to the table's whole schema. It
 * fails with a {@link BadRowException} that names the table, the rule and the row's values.
 */
@Internal
public final class Rule {
    private static final int MAX_SHOWN_LENGTH = 100;

    private final Location table;
    private final StructType schema;
    private final Origin origin;
    private final Expression expression;
    private final Evaluator evaluator;

    /**
     * The part of the metadata that a rule comes from.
     *
     * @param column the path of the column that declares the rule, or null for a CHECK constraint
     */
    record Origin(String description, Reason reason, @Nullable String column) {}

    Rule(
            Location table,
            StructType schema,
            Origin origin,
            Expression expression,
            Evaluator evaluator) {
        this.table = table;
        this.schema = schema;
        this.origin = origin;
        this.expression = expression;
        this.evaluator = evaluator;
    }

    Origin origin() {
        return origin;
    }

    /** Returns the columns that the rule reads. */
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
            throw TableError.of(
                            table,
                            "cannot evaluate %s for %s. %s",
                            origin.description(),
                            show(row),
                            e.getMessage())
                    .as(BadRowException.of(table, origin.reason(), origin.column()))
                    .remedy("Correct or filter out such rows");
        }
    }

    /** Fails unless the condition is true. In Delta, null is a violation too. */
    public void enforce(Evaluator.Row row) {
        if (!(evaluate(row) instanceof Boolean holds && holds)) {
            throw TableError.of(
                            table, "refuses %s: it violates %s", show(row), origin.description())
                    .as(BadRowException.of(table, origin.reason(), origin.column()))
                    .remedy("Correct or filter out such rows");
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
        Object value;
        try {
            value = field.evaluate(row);
        } catch (IllegalArgumentException unreadable) {
            // The rule failed because this value does not fit its column, and says so itself.
            return "?";
        }
        if (value == null || value instanceof Evaluator.Row) {
            return value == null ? "NULL" : "(...)";
        }
        String text = new Literal(value, field.type()).toString();
        return text.length() > MAX_SHOWN_LENGTH
                ? text.substring(0, MAX_SHOWN_LENGTH) + "..."
                : text;
    }
}
