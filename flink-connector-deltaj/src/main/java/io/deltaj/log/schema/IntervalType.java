package io.deltaj.log.schema;

import io.deltaj.common.Supported;

import java.util.List;
import java.util.Optional;

/** A length of time. Intervals have no statistics, and expressions can only test them for null. */
@Supported
public enum IntervalType implements DataType {
    /** A {@code Period} without days, stored as a number of months. */
    YEAR_MONTH("year month"),
    /** A {@code Duration}, stored as a number of microseconds. */
    DAY_TIME("day hour minute second");

    static final String PREFIX = "interval ";

    private final String units;

    IntervalType(String units) {
        this.units = units;
    }

    /**
     * Parses a type name. A narrower name such as {@code interval hour to minute} gives the full
     * type, because its values are stored in the same way.
     */
    static Optional<IntervalType> named(String name) {
        String[] ends =
                name.startsWith(PREFIX)
                        ? name.substring(PREFIX.length()).split(" to ", 2)
                        : new String[] {""};
        for (IntervalType type : values()) {
            int first = type.units().indexOf(ends[0]);
            if (first >= 0 && (ends.length == 1 || type.units().indexOf(ends[1]) > first)) {
                return Optional.of(type);
            }
        }
        return Optional.empty();
    }

    /** Returns the names of the units, from longest to shortest. */
    List<String> units() {
        return List.of(units.split(" "));
    }

    /** Returns the name that a schema's JSON uses. */
    @Override
    public String toString() {
        List<String> all = units();
        return PREFIX + all.get(0) + " to " + all.get(all.size() - 1);
    }
}
