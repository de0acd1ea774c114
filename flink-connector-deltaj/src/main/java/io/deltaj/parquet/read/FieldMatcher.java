package io.deltaj.parquet.read;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.UnreadableFile;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Finds requested fields among the stored fields of one group. */
final class FieldMatcher {
    private final boolean byId;

    /** By id, and by name in lower case. */
    private final Map<Object, List<StoredField>> index = new HashMap<>();

    private boolean hasIds;

    FieldMatcher(List<StoredField> stored, boolean byId) {
        this.byId = byId;
        for (StoredField field : stored) {
            add(field.name().toLowerCase(Locale.ROOT), field);
            if (byId && field.element().isSetField_id()) {
                add(field.element().field_id, field);
                hasIds = true;
            }
        }
    }

    private void add(Object key, StoredField field) {
        index.computeIfAbsent(key, unused -> new ArrayList<>(1)).add(field);
    }

    @Nullable StoredField find(Field wanted) {
        if (byId && wanted.id() != null) {
            if (!hasIds) {
                throw UnreadableFile.refused(
                        "it has no field ids, but the table maps columns by id. Rewrite the file"
                                + " with a writer that supports column mapping.");
            }
            return only(index.getOrDefault(wanted.id(), List.of()), wanted);
        }
        List<StoredField> similar =
                index.getOrDefault(wanted.name().toLowerCase(Locale.ROOT), List.of());
        List<StoredField> exact =
                similar.stream().filter(field -> field.name().equals(wanted.name())).toList();
        return only(exact.isEmpty() ? similar : exact, wanted);
    }

    private static @Nullable StoredField only(List<StoredField> matches, Field wanted) {
        if (matches.size() > 1) {
            throw UnreadableFile.refused(
                    "several of its fields match `%s`. Rewrite the file with distinct names and ids."
                            .formatted(wanted.name()));
        }
        return matches.isEmpty() ? null : matches.get(0);
    }
}
