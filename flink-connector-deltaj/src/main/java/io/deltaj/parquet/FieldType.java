package io.deltaj.parquet;

import io.deltaj.common.Internal;

import java.util.List;
import java.util.Locale;

/** A field's logical type, independent of how a file stores it. Each type has one vector class. */
@Internal
public sealed interface FieldType {

    /** The deepest nesting in a file's schema. Each list and each map counts as two levels. */
    int MAX_STORED_DEPTH = 512;

    /** The children of a variant's vector. */
    Struct VARIANT_PARTS =
            new Struct(
                    List.of(
                            Field.required("metadata", Simple.BINARY),
                            Field.required("value", Simple.BINARY)));

    /** The types without parameters. */
    enum Simple implements FieldType {
        BOOLEAN,
        INT8,
        INT16,
        INT32,
        INT64,
        FLOAT,
        DOUBLE,
        STRING,
        BINARY,
        DATE,
        TIMESTAMP,
        TIMESTAMP_NTZ,
        VARIANT,
        /** Always null. It has a vector, but is neither written nor read. */
        VOID;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** A decimal: unscaled longs if it {@link #fitsLong}, else big-endian bytes. */
    record Decimal(int precision, int scale) implements FieldType {
        public boolean fitsLong() {
            return precision <= 18;
        }

        @Override
        public String toString() {
            return "decimal(" + precision + "," + scale + ")";
        }
    }

    /** Named fields in order. */
    record Struct(List<Field> fields) implements FieldType {
        public Struct {
            fields = List.copyOf(fields);
        }

        @Override
        public String toString() {
            return "struct" + fields;
        }
    }

    /** A list. The element's name is ignored. */
    record ListOf(Field element) implements FieldType {
        @Override
        public String toString() {
            return "array<" + element.type() + ">";
        }
    }

    /** A map. The names of key and value are ignored, and a key is never null. */
    record MapOf(Field key, Field value) implements FieldType {
        @Override
        public String toString() {
            return "map<" + key.type() + "," + value.type() + ">";
        }
    }
}
