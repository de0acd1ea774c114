package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;

import org.apache.parquet.format.SchemaElement;

import java.util.List;

/** A field of a file, with the many layouts of lists and maps reduced to one. */
@Internal
public sealed interface StoredField {

    SchemaElement element();

    Nesting nesting();

    default String name() {
        return element().name;
    }

    /** Returns the first primitive column at or below this field. */
    default Leaf firstLeaf() {
        return this instanceof Leaf leaf ? leaf : children().get(0).firstLeaf();
    }

    /** Returns a group's fields, a list's element, or a map's key and (if stored) value. */
    List<StoredField> children();

    /**
     * How to find a field in the levels of any column below it.
     *
     * @param exists the definition level from which the field has a row, that is, from which the
     *     innermost list around it has an entry
     * @param definition the definition level from which the field is not null
     * @param repetition the number of lists around it; a higher level continues the field's row
     */
    record Nesting(int exists, int definition, int repetition) {
        Nesting optional() {
            return new Nesting(exists, definition + 1, repetition);
        }

        /** Returns the nesting of the entries of a list that has this one. */
        public Nesting entries() {
            return new Nesting(definition + 1, definition + 1, repetition + 1);
        }
    }

    /** A primitive column, the {@code column}th of each row group. */
    record Leaf(SchemaElement element, Nesting nesting, int column, List<String> path)
            implements StoredField {
        @Override
        public List<StoredField> children() {
            return List.of();
        }
    }

    /** A struct or variant. It has at least one field. */
    record Group(SchemaElement element, Nesting nesting, List<StoredField> children)
            implements StoredField {}

    /** A list or a map. */
    record Repeated(
            SchemaElement element, Nesting nesting, boolean isMap, List<StoredField> children)
            implements StoredField {}
}
