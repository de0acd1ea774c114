package io.deltaj.log.expr;

import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The bound arguments of one call, and the implicit casts that its operator may ask for. */
record Arguments(Operator operator, List<Evaluator> all, TrackedZone zone) {

    int size() {
        return all.size();
    }

    Evaluator get(int index) {
        return all.get(index);
    }

    DataType type(int index) {
        return all.get(index).type();
    }

    /**
     * Casts an argument implicitly: between numeric types, between temporal types, or to and from a
     * string.
     */
    Evaluator as(int index, DataType type) {
        DataType from = type(index);
        if (!from.equals(type)
                && from != PrimitiveType.VOID
                && from != PrimitiveType.STRING
                && (type != PrimitiveType.STRING || from == PrimitiveType.BINARY)
                && !(TypeRules.isNumeric(from) && TypeRules.isNumeric(type))
                && !(TypeRules.isTemporal(from) && TypeRules.isTemporal(type))) {
            throw unsupported();
        }
        return cast(get(index), type);
    }

    Evaluator text(int index) {
        return as(index, PrimitiveType.STRING);
    }

    Evaluator integer(int index) {
        return as(index, PrimitiveType.INTEGER);
    }

    /** Returns the value of an argument that must be a non-null constant. */
    Object constant(int index, DataType type) {
        Object value = get(index).isConstant() ? as(index, type).evaluate(Evaluator.NO_ROW) : null;
        if (value == null) {
            throw new IllegalArgumentException(
                    "%s is supported only with a constant as argument %s."
                            .formatted(operator.sql(), index + 1));
        }
        return value;
    }

    Evaluator cast(Evaluator input, DataType type) {
        return Binder.cast(input, type, zone);
    }

    /** Casts the inputs to their common type. */
    List<Evaluator> unify(List<Evaluator> inputs) {
        DataType type = commonType(inputs);
        return inputs.stream().map(input -> cast(input, type)).toList();
    }

    /**
     * Casts all arguments to one Java class, so that they can be compared. Decimals keep their
     * scales, so no digit is lost.
     */
    List<Evaluator> comparable() {
        DataType type = commonType(all);
        if (type instanceof DecimalType) {
            return all.stream()
                    .map(
                            input ->
                                    TypeRules.isNumeric(input.type())
                                            ? cast(input, TypeRules.asDecimal(input.type()))
                                            : cast(input, type))
                    .toList();
        }
        if (!TypeRules.isAtomic(type) && type != PrimitiveType.VOID) {
            throw unsupported();
        }
        return unify(all);
    }

    IllegalArgumentException unsupported() {
        return new IllegalArgumentException(
                "%s is not supported for arguments of the types %s."
                        .formatted(operator.sql(), all.stream().map(Evaluator::type).toList()));
    }

    /** Applies a function unless its input is null. */
    @SuppressWarnings("unchecked")
    static <A> Evaluator strict(DataType type, Evaluator input, Function<A, Object> function) {
        return new Evaluator(
                type,
                row -> {
                    Object value = input.evaluate(row);
                    return value == null ? null : function.apply((A) value);
                });
    }

    @SuppressWarnings("unchecked")
    static <A, B> Evaluator strict(
            DataType type, Evaluator first, Evaluator second, BiFunction<A, B, Object> function) {
        return new Evaluator(
                type,
                row -> {
                    Object a = first.evaluate(row);
                    Object b = a == null ? null : second.evaluate(row);
                    return a == null || b == null ? null : function.apply((A) a, (B) b);
                });
    }

    static Evaluator strict(
            DataType type, List<Evaluator> inputs, Function<Object[], Object> function) {
        return new Evaluator(type, row -> applyUnlessNull(inputs, row, function));
    }

    private static @Nullable Object applyUnlessNull(
            List<Evaluator> inputs, Evaluator.Row row, Function<Object[], Object> function) {
        Object[] values = new Object[inputs.size()];
        for (int i = 0; i < values.length; i++) {
            Object value = inputs.get(i).evaluate(row);
            if (value == null) {
                return null;
            }
            values[i] = value;
        }
        return function.apply(values);
    }

    private static DataType commonType(List<Evaluator> inputs) {
        return inputs.stream().map(Evaluator::type).reduce(PrimitiveType.VOID, TypeRules::common);
    }
}
