package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;

/** A conversion that fails for a value that the type cannot hold, as in Spark's ANSI mode. */
@Internal
public record Cast(Expression input, DataType type) implements Expression {
    @Override
    public String toString() {
        return SqlText.print(this);
    }
}
