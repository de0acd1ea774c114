package io.deltaj.flink.source.query;

import io.deltaj.flink.data.read.ReadColumn;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** The fields that a user asked for, before they are matched with a table's schema. */
@Internal
public sealed interface RequestedFields {
    /** Every column. */
    record All() implements RequestedFields {}

    /** Some columns, with the table's types. */
    record Named(List<String> names) implements RequestedFields {}

    /** Fields with the types that the job declares. */
    record Declared(List<ReadColumn> columns) implements RequestedFields {}
}
