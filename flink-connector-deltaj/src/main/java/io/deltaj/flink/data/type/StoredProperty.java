package io.deltaj.flink.data.type;

import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.JsonFields;

import org.apache.flink.annotation.Internal;

import java.util.Optional;
import java.util.function.Function;

/**
 * A table property that holds a part of a Flink table definition, as a JSON object with a version.
 */
@Internal
public final class StoredProperty {
    public static final int VERSION = 1;

    private StoredProperty() {}

    /** Parses the property if the table has it. Throws if it is damaged or from a newer deltaj. */
    public static <T> Optional<T> read(
            String table, Metadata metadata, String property, Function<JsonFields, T> parser) {
        String text = metadata.configuration().get(property);
        if (text == null) {
            return Optional.empty();
        }
        try {
            JsonFields json = JsonFields.parse(text);
            if (json.number("version") > VERSION) {
                throw TableError.of(table, "has a property '%s' from a newer deltaj", property)
                        .remedy("Upgrade deltaj");
            }
            return Optional.of(parser.apply(json));
        } catch (IllegalArgumentException e) {
            throw TableError.of(table, "has a damaged property '%s': %s", property, e.getMessage())
                    .remedy("Unset it with another engine");
        }
    }
}
