package io.deltaj.flink.sync.step;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;

/** A change of a table other than by its rows. It is stored in checkpoints. */
@Internal
public sealed interface Alteration {
    /**
     * Adds the columns and nested fields that the table lacks, as nullable, and widens types.
     *
     * @param schema has the source's columns in the source's order
     * @param fill the bytes of a binary row of that schema, whose values the stored rows get. It is
     *     null in all but added columns, and empty if those stay null too
     */
    record Extend(StructType schema, byte[] fill) implements Alteration {}

    record Rename(String column, String newName) implements Alteration {}

    record Remove(String column) implements Alteration {}

    /** Gives a table without a primary key one. */
    record SetKey(List<String> columns) implements Alteration {}

    /** Sets table properties, such as the sources that the table mirrors. */
    record SetProperties(Map<String, String> properties) implements Alteration {}

    /** Removes all rows, and remembers the position so that older rows cannot return. */
    record Truncate(@Nullable SourcePosition position) implements Alteration {}

    /**
     * Removes all rows and marks the table as dropped. Its name and files go once that is
     * committed.
     */
    record Drop() implements Alteration {}

    /** Defines a table that is marked as dropped anew. It keeps its id. */
    record Recreate(Metadata definition) implements Alteration {}
}
