package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Objects;

/** A constant, held in the one Java class of its type. A bare NULL has the type void. */
@Internal
public record Literal(@Nullable Object value, DataType type) implements Expression {

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Literal that
                && type.equals(that.type)
                && Objects.deepEquals(value, that.value);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(new @Nullable Object[] {value, type});
    }

    @Override
    public String toString() {
        return SqlText.print(this);
    }
}
