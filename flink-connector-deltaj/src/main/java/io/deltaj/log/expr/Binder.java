package io.deltaj.log.expr;

import io.deltaj.common.Spelling;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** Resolves an expression's columns, picks each operator's code and folds constants. */
final class Binder {
    private static final int MAX_DEPTH = 500;

    private final StructType schema;
    private final TrackedZone zone;
    private int depth;

    Binder(StructType schema, ZoneId zone) {
        this.schema = schema;
        this.zone = new TrackedZone(zone);
    }

    /** Returns whether anything bound so far gives other results in another time zone. */
    boolean usedZone() {
        return zone.isUsed();
    }

    Evaluator bind(Expression expression) {
        if (expression instanceof Column column) {
            return column(column.path());
        }
        if (expression instanceof Literal literal) {
            return Evaluator.constant(literal.type(), literal.value());
        }
        if (expression instanceof Cast cast) {
            return cast(operands(List.of(cast.input())).get(0), cast.type(), zone);
        }
        Call call = (Call) expression;
        if (call.isWithoutParentheses() && schema.find(call.operator().sql()).isPresent()) {
            throw new IllegalArgumentException(
                    "%1$s is both a column and a function. Write `%1$s` or %1$s()."
                            .formatted(call));
        }
        Arguments arguments = arguments(call.operator(), call.arguments());
        Evaluator result = call.operator().family().apply(arguments);
        return call.operator().isDeterministic() ? fold(result, arguments.all()) : result;
    }

    Arguments arguments(Operator operator, List<Expression> expressions) {
        return new Arguments(operator, operands(expressions), zone);
    }

    static Evaluator cast(Evaluator input, DataType type, TrackedZone zone) {
        if (input.type().equals(type)) {
            return input;
        }
        if (!ValueConversions.isPossible(input.type(), type)) {
            throw new IllegalArgumentException(
                    "A cast from %s to %s is not supported.".formatted(input.type(), type));
        }
        ZoneId id = dependsOnZone(input, type) ? zone.use() : zone.id();
        Evaluator.Code code =
                row -> {
                    Object value = input.evaluate(row);
                    return value == null ? null : ValueConversions.cast(value, type, id);
                };
        return fold(new Evaluator(type, code), List.of(input));
    }

    private static boolean dependsOnZone(Evaluator input, DataType type) {
        if (input.type() == PrimitiveType.TIMESTAMP) {
            return type == PrimitiveType.STRING || TypeRules.isTemporal(type);
        }
        if (type != PrimitiveType.TIMESTAMP) {
            return false;
        }
        if (input.isConstant() && input.evaluate(Evaluator.NO_ROW) instanceof String text) {
            // Text gives the same instant in two zones only if it has its own offset.
            return !ValueConversions.cast(text, type, ZoneOffset.UTC)
                    .equals(ValueConversions.cast(text, type, ZoneOffset.MAX));
        }
        return input.type() == PrimitiveType.STRING || TypeRules.isTemporal(input.type());
    }

    private List<Evaluator> operands(List<Expression> expressions) {
        if (++depth > MAX_DEPTH) {
            throw new IllegalArgumentException(
                    "The expression is nested more than %s deep.".formatted(MAX_DEPTH));
        }
        List<Evaluator> bound = new ArrayList<>(expressions.size());
        for (Expression expression : expressions) {
            bound.add(bind(expression));
        }
        depth--;
        return bound;
    }

    private static Evaluator fold(Evaluator result, List<Evaluator> inputs) {
        return inputs.stream().allMatch(Evaluator::isConstant)
                ? Evaluator.constant(result.type(), result.evaluate(Evaluator.NO_ROW))
                : result;
    }

    private Evaluator column(List<String> path) {
        int[] positions = new int[path.size()];
        DataType type = schema;
        for (int i = 0; i < positions.length; i++) {
            StructType parent = type instanceof StructType struct ? struct : StructType.of();
            positions[i] = parent.indexOf(path.get(i));
            if (positions[i] < 0) {
                throw new IllegalArgumentException(
                        "There is no column %s.%s"
                                .formatted(
                                        FieldWalker.display(path),
                                        Spelling.nearest(path.get(i), parent.names())
                                                .map(name -> " Did you mean `" + name + "`?")
                                                .orElse("")));
            }
            type = parent.get(positions[i]).type();
        }
        return new Evaluator(type, row -> follow(row, positions));
    }

    private static @Nullable Object follow(Evaluator.Row row, int[] positions) {
        Object value = row.get(positions[0]);
        for (int i = 1; i < positions.length && value != null; i++) {
            value =
                    value instanceof Evaluator.Row nested
                            ? nested.get(positions[i])
                            : ((List<?>) value).get(positions[i]);
        }
        return value;
    }
}
