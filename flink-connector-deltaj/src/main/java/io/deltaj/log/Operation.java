package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.json.Json;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * How the table's history describes a commit.
 *
 * @param name as Spark names it, such as {@code WRITE}, {@code DELETE} or {@code CREATE TABLE}
 */
@Supported
public record Operation(
        String name,
        Map<String, String> parameters,
        Map<String, String> metrics,
        Map<String, String> tags,
        @Nullable String userMetadata)
        implements Serializable {

    @Internal
    public Operation {
        parameters = Collections.unmodifiableMap(new LinkedHashMap<>(parameters));
        metrics = Collections.unmodifiableMap(new LinkedHashMap<>(metrics));
        tags = Collections.unmodifiableMap(new LinkedHashMap<>(tags));
    }

    public static Operation of(String name) {
        return new Operation(name, Map.of(), Map.of(), Map.of(), null);
    }

    /** Adds a parameter. A string is stored as it is; a number, list or map as JSON text. */
    public Operation withParameter(String key, Object value) {
        Map<String, String> more = new LinkedHashMap<>(parameters);
        more.put(key, value instanceof String text ? text : Json.write(value));
        return new Operation(name, more, metrics, tags, userMetadata);
    }

    public Operation withMetric(String key, long value) {
        Map<String, String> more = new LinkedHashMap<>(metrics);
        more.put(key, Long.toString(value));
        return new Operation(name, parameters, more, tags, userMetadata);
    }

    /** Adds a note for other deltaj writers, which a table's history does not show. */
    @Internal
    public Operation withTag(String key, String value) {
        Map<String, String> more = new LinkedHashMap<>(tags);
        more.put(key, value);
        return new Operation(name, parameters, metrics, more, userMetadata);
    }

    public Operation withUserMetadata(@Nullable String text) {
        return new Operation(name, parameters, metrics, tags, text);
    }
}
