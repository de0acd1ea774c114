package io.deltaj.parquet;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

/**
 * A column, a struct's field, a list's element, or a map's key or value.
 *
 * @param nullable if false, the writer stores the field as required and refuses a null in it; the
 *     reader ignores it and reports the nulls that the file has
 * @param id the Parquet field id
 */
@Internal
public record Field(String name, FieldType type, boolean nullable, @Nullable Integer id) {

    public static Field optional(String name, FieldType type) {
        return new Field(name, type, true, null);
    }

    public static Field required(String name, FieldType type) {
        return new Field(name, type, false, null);
    }

    @Override
    public String toString() {
        return name + ":" + type;
    }
}
