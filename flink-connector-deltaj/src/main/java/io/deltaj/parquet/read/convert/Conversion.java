package io.deltaj.parquet.read.convert;

import io.deltaj.common.Internal;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongUnaryOperator;

/**
 * Converts all values of a vector without nulls, and appends them to another. Every conversion
 * preserves the sort order, so it can be applied to statistics too.
 */
@Internal
public interface Conversion {
    /** The identity. Readers recognise it and decode straight into the target. */
    Conversion NONE = (from, into) -> into.appendRange(from, 0, from.size());

    void apply(ColumnVector from, ColumnVector into);

    default boolean isNeeded() {
        return !equals(NONE);
    }

    /** Returns this conversion, which gives values of type {@code between}, and then another. */
    default Conversion then(FieldType between, Conversion next) {
        if (!isNeeded() || !next.isNeeded()) {
            return isNeeded() ? this : next;
        }
        ColumnVector middle = ColumnVector.of(between);
        return (from, into) -> {
            middle.reset();
            apply(from, middle);
            next.apply(middle, into);
        };
    }

    /** Widens ints to longs, in a loop of its own because small decimals always need it. */
    static void widen(ColumnVector from, ColumnVector into) {
        int[] ints = ((IntVector) from).values();
        int at = into.size();
        long[] longs = ((LongVector) into).extend(from.size());
        for (int i = 0; i < from.size(); i++) {
            longs[at + i] = ints[i];
        }
    }

    static Conversion ofInts(IntUnaryOperator function) {
        return (from, into) -> {
            for (int i = 0; i < from.size(); i++) {
                ((IntVector) into).append(function.applyAsInt(((IntVector) from).get(i)));
            }
        };
    }

    static Conversion ofIntsToLongs(IntToLongFunction function) {
        return (from, into) -> {
            for (int i = 0; i < from.size(); i++) {
                ((LongVector) into).append(function.applyAsLong(((IntVector) from).get(i)));
            }
        };
    }

    static Conversion ofLongs(LongUnaryOperator function) {
        return (from, into) -> {
            for (int i = 0; i < from.size(); i++) {
                ((LongVector) into).append(function.applyAsLong(((LongVector) from).get(i)));
            }
        };
    }
}
