package io.deltaj.log.expr;

import io.deltaj.common.Internal;

import java.util.List;

/** An operator or a function applied to arguments. */
@Internal
public record Call(Operator operator, List<Expression> arguments) implements Expression {

    public Call {
        arguments = List.copyOf(arguments);
        operator.checkArity(arguments.size());
    }

    public Call(Operator operator, Expression... arguments) {
        this(operator, List.of(arguments));
    }

    /**
     * Returns CURRENT_DATE or CURRENT_TIMESTAMP as written without parentheses, in which form it
     * could also be a column's name. A dummy argument marks this form.
     */
    static Call withoutParentheses(Operator clock) {
        return new Call(clock, Literal.of(true));
    }

    boolean isWithoutParentheses() {
        return !operator.isDeterministic() && !arguments.isEmpty();
    }

    public Expression argument(int index) {
        return arguments.get(index);
    }

    @Override
    public String toString() {
        return SqlText.print(this);
    }
}
