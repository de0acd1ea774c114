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

    /** Returns a reading of the clock that was typed as a bare word, which a column may be too. */
    static Call withoutBrackets(Operator clock) {
        return new Call(clock, Literal.of(true));
    }

    boolean isWithoutBrackets() {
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
