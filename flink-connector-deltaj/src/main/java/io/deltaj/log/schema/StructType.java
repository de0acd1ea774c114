package io.deltaj.log.schema;

import io.deltaj.common.Supported;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Named fields in order: a table's schema, or a nested row. Names match in any letter case. */
@Supported
public record StructType(List<StructField> fields) implements DataType {

    public StructType {
        fields = List.copyOf(fields);
    }

    public static StructType of(StructField... fields) {
        return new StructType(List.of(fields));
    }

    /** Returns this type with a field appended. */
    public StructType add(StructField field) {
        List<StructField> longer = new ArrayList<>(fields);
        longer.add(field);
        return new StructType(longer);
    }

    /** Returns this type with a nullable field appended. */
    public StructType add(String name, DataType type) {
        return add(new StructField(name, type, true));
    }

    public int size() {
        return fields.size();
    }

    public StructField get(int index) {
        return fields.get(index);
    }

    public List<String> names() {
        return fields.stream().map(StructField::name).toList();
    }

    /** Returns the position of the field with this name, or -1. */
    public int indexOf(String name) {
        for (int i = 0; i < fields.size(); i++) {
            if (fields.get(i).name().equalsIgnoreCase(name)) {
                return i;
            }
        }
        return -1;
    }

    public Optional<StructField> find(String name) {
        int index = indexOf(name);
        return index < 0 ? Optional.empty() : Optional.of(fields.get(index));
    }

    /** Follows a path of names through nested structs. */
    public Optional<StructField> find(List<String> path) {
        Optional<StructField> first = find(path.get(0));
        if (path.size() == 1 || first.isEmpty()) {
            return first;
        }
        return first.get().type() instanceof StructType nested
                ? nested.find(path.subList(1, path.size()))
                : Optional.empty();
    }

    @Override
    public String toString() {
        return fields.stream()
                .map(StructField::toString)
                .collect(Collectors.joining(",", "struct<", ">"));
    }
}
