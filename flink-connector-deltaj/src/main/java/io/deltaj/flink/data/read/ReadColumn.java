package io.deltaj.flink.data.read;

import io.deltaj.flink.data.MetadataColumn;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

import java.io.Serializable;
import java.util.List;

/** One field of the rows that a read produces. */
@Internal
public sealed interface ReadColumn extends Serializable {

    /** Returns the field's name in the produced row. */
    String name();

    LogicalType type();

    /** A column or a nested field. A nested field is null if any struct around it is null. */
    static ReadColumn of(String name, List<String> path, LogicalType type) {
        return new Data(name, List.copyOf(path), type);
    }

    static ReadColumn of(String name, MetadataColumn column) {
        return new Meta(name, column);
    }

    /** A column or nested field of the table. */
    record Data(String name, List<String> path, LogicalType type) implements ReadColumn {}

    /** A metadata column. */
    record Meta(String name, MetadataColumn column) implements ReadColumn {
        @Override
        public LogicalType type() {
            return column.type();
        }
    }
}
