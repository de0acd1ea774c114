package io.deltaj.log.expr;

import static io.deltaj.log.expr.Arguments.strict;
import static io.deltaj.log.schema.PrimitiveType.BOOLEAN;
import static io.deltaj.log.schema.PrimitiveType.DOUBLE;
import static io.deltaj.log.schema.PrimitiveType.INTEGER;

import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.MapType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Three-valued logic, comparisons, and the operators that choose among values. */
final class LogicalOperators {
    private LogicalOperators() {}

    static Evaluator bind(Arguments arguments) {
        return switch (arguments.operator()) {
            case AND -> junction(arguments, false);
            case OR -> junction(arguments, true);
            case NOT -> strict(BOOLEAN, arguments.as(0, BOOLEAN), (Boolean value) -> !value);
            case EQUAL -> comparison(arguments, order -> order == 0);
            case LESS -> comparison(arguments, order -> order < 0);
            case LESS_OR_EQUAL -> comparison(arguments, order -> order <= 0);
            case GREATER -> comparison(arguments, order -> order > 0);
            case GREATER_OR_EQUAL -> comparison(arguments, order -> order >= 0);
            case NULL_SAFE_EQUAL -> nullSafeEqual(arguments.comparable());
            case IS_NULL -> new Evaluator(BOOLEAN, row -> arguments.get(0).evaluate(row) == null);
            case IS_NAN -> isNaN(arguments.as(0, DOUBLE));
            case IN -> in(arguments.comparable());
            case CASE -> caseWhen(arguments);
            case COALESCE -> coalesce(arguments.unify(arguments.all()));
            case GREATEST -> extreme(arguments.unify(arguments.comparable()), 1);
            case LEAST -> extreme(arguments.unify(arguments.comparable()), -1);
            case SIZE -> size(arguments);
            default -> throw arguments.unsupported();
        };
    }

    /** Binds AND or OR. Evaluation stops at the first operand that equals {@code decisive}. */
    private static Evaluator junction(Arguments arguments, boolean decisive) {
        List<Evaluator> operands =
                IntStream.range(0, arguments.size())
                        .mapToObj(i -> arguments.as(i, BOOLEAN))
                        .toList();
        return new Evaluator(
                BOOLEAN,
                row -> {
                    Boolean result = !decisive;
                    for (Evaluator operand : operands) {
                        if (!(operand.evaluate(row) instanceof Boolean value)) {
                            result = null;
                        } else if (value == decisive) {
                            return decisive;
                        }
                    }
                    return result;
                });
    }

    private static Evaluator comparison(Arguments arguments, IntPredicate holds) {
        List<Evaluator> sides = arguments.comparable();
        return strict(
                BOOLEAN, sides.get(0), sides.get(1), (a, b) -> holds.test(Values.compare(a, b)));
    }

    private static Evaluator nullSafeEqual(List<Evaluator> sides) {
        return new Evaluator(
                BOOLEAN,
                row -> {
                    Object a = sides.get(0).evaluate(row);
                    Object b = sides.get(1).evaluate(row);
                    return a == null ? b == null : b != null && Values.compare(a, b) == 0;
                });
    }

    private static Evaluator isNaN(Evaluator number) {
        return new Evaluator(BOOLEAN, row -> Values.isNaN(number.evaluate(row)));
    }

    private static Evaluator in(List<Evaluator> operands) {
        Set<Object> constants = new TreeSet<>(Values::compare);
        List<Evaluator> others = new ArrayList<>();
        for (Evaluator candidate : operands.subList(1, operands.size())) {
            Object value = candidate.isConstant() ? candidate.evaluate(Evaluator.NO_ROW) : null;
            if (value == null) {
                others.add(candidate);
            } else {
                constants.add(value);
            }
        }
        return new Evaluator(
                BOOLEAN,
                row -> {
                    Object value = operands.get(0).evaluate(row);
                    if (value == null) {
                        return null;
                    }
                    return constants.contains(value) ? Boolean.TRUE : among(value, others, row);
                });
    }

    private static @Nullable Boolean among(
            Object value, List<Evaluator> candidates, Evaluator.Row row) {
        Boolean result = false;
        for (Evaluator candidate : candidates) {
            Object other = candidate.evaluate(row);
            if (other == null) {
                result = null;
            } else if (Values.compare(value, other) == 0) {
                return true;
            }
        }
        return result;
    }

    private static Evaluator caseWhen(Arguments arguments) {
        List<Evaluator> conditions = new ArrayList<>();
        List<Evaluator> branches = new ArrayList<>();
        for (int i = 0; i < arguments.size() - 1; i += 2) {
            conditions.add(arguments.as(i, BOOLEAN));
            branches.add(arguments.get(i + 1));
        }
        branches.add(arguments.get(arguments.size() - 1));
        List<Evaluator> results = arguments.unify(branches);
        return new Evaluator(
                results.get(0).type(),
                row -> {
                    int taken = 0;
                    while (taken < conditions.size() && !conditions.get(taken).test(row)) {
                        taken++;
                    }
                    return results.get(taken).evaluate(row);
                });
    }

    private static Evaluator coalesce(List<Evaluator> candidates) {
        return new Evaluator(
                candidates.get(0).type(),
                row -> {
                    Object value = null;
                    for (int i = 0; value == null && i < candidates.size(); i++) {
                        value = candidates.get(i).evaluate(row);
                    }
                    return value;
                });
    }

    private static Evaluator extreme(List<Evaluator> candidates, int direction) {
        return new Evaluator(
                candidates.get(0).type(),
                row -> {
                    Object best = null;
                    for (Evaluator candidate : candidates) {
                        Object value = candidate.evaluate(row);
                        if (value != null
                                && (best == null || Values.compare(value, best) * direction > 0)) {
                            best = value;
                        }
                    }
                    return best;
                });
    }

    private static Evaluator size(Arguments arguments) {
        if (arguments.type(0) instanceof ArrayType) {
            return strict(INTEGER, arguments.get(0), (List<?> list) -> list.size());
        }
        if (arguments.type(0) instanceof MapType) {
            return strict(INTEGER, arguments.get(0), (Map<?, ?> map) -> map.size());
        }
        throw arguments.unsupported();
    }
}
