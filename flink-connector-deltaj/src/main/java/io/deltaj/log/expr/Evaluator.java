package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;

/**
 * An expression that has been checked against a schema and can be evaluated, from any thread.
 * Binding and evaluating both fail with an {@link IllegalArgumentException} that gives the cause.
 */
@Internal
public final class Evaluator {
    /** The row for an expression that reads no column. */
    public static final Row NO_ROW = field -> null;

    private final DataType type;
    private final Code code;
    private final boolean constant;

    /** The values of a row, by position in the schema. A struct is a List or a Row. */
    @FunctionalInterface
    public interface Row {
        @Nullable Object get(int field);
    }

    @FunctionalInterface
    interface Code {
        @Nullable Object run(Row row);
    }

    Evaluator(DataType type, Code code) {
        this(type, code, false);
    }

    private Evaluator(DataType type, Code code, boolean constant) {
        this.type = type;
        this.code = code;
        this.constant = constant;
    }

    static Evaluator constant(DataType type, @Nullable Object value) {
        return new Evaluator(type, row -> value, true);
    }

    /** Binds an expression with UTC as the session time zone. */
    public static Evaluator bind(Expression expression, StructType schema) {
        return bind(expression, schema, ZoneOffset.UTC);
    }

    public static Evaluator bind(Expression expression, StructType schema, ZoneId zone) {
        return new Binder(schema, zone).bind(expression);
    }

    /** Binds an expression that has to be boolean. */
    public static Evaluator bindCondition(Expression expression, StructType schema, ZoneId zone) {
        Evaluator bound = bind(expression, schema, zone);
        if (bound.type != PrimitiveType.BOOLEAN && bound.type != PrimitiveType.VOID) {
            throw new IllegalArgumentException(
                    "%s is of type %s, not a condition.".formatted(expression, bound.type));
        }
        return bound;
    }

    /** Returns whether an expression may give another result in another time zone. */
    public static boolean dependsOnZone(Expression expression, StructType schema) {
        Binder binder = new Binder(schema, ZoneOffset.UTC);
        binder.bind(expression);
        return binder.usedZone();
    }

    /** Binds the operands of a comparison, so that {@link Values#compare} orders their results. */
    public static List<Evaluator> bindOperands(
            List<Expression> operands, StructType schema, ZoneId zone) {
        return new Binder(schema, zone).arguments(Operator.EQUAL, operands).comparable();
    }

    public DataType type() {
        return type;
    }

    /** Returns whether the result is the same for every row. */
    public boolean isConstant() {
        return constant;
    }

    public @Nullable Object evaluate(Row row) {
        try {
            return code.run(row);
        } catch (ArithmeticException | DateTimeException e) {
            throw new IllegalArgumentException(
                    "A result is out of range (%s).".formatted(e.getMessage()));
        }
    }

    /** Returns whether a condition is true, as opposed to false or null. */
    public boolean test(Row row) {
        return evaluate(row) instanceof Boolean result && result;
    }
}
