package io.deltaj.log.schema;

import io.deltaj.common.Supported;

import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A column or a nested field.
 *
 * @param metadata plain JSON values: String, Boolean, Long, BigDecimal, List, Map and null
 */
@Supported
public record StructField(
        String name, DataType type, boolean nullable, Map<String, Object> metadata)
        implements Serializable {

    public StructField {
        metadata =
                metadata.isEmpty()
                        ? Map.of()
                        : Collections.unmodifiableMap(new LinkedHashMap<>(metadata));
    }

    public StructField(String name, DataType type, boolean nullable) {
        this(name, type, nullable, Map.of());
    }

    public StructField withName(String newName) {
        return new StructField(newName, type, nullable, metadata);
    }

    public StructField withType(DataType newType) {
        return new StructField(name, newType, nullable, metadata);
    }

    public StructField withNullable(boolean newNullable) {
        return new StructField(name, type, newNullable, metadata);
    }

    public StructField withMetadata(Map<String, Object> newMetadata) {
        return new StructField(name, type, nullable, newMetadata);
    }

    /** Returns this field with one metadata entry added or replaced. */
    public StructField withMetadata(String key, Object value) {
        Map<String, Object> entries = new LinkedHashMap<>(metadata);
        entries.put(key, value);
        return withMetadata(entries);
    }

    @Override
    public String toString() {
        return name + ":" + type + (nullable ? "" : " not null");
    }
}
