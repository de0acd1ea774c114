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
        @Nullable String userMetadata)
        implements Serializable {

    @Internal
    public Operation {
        parameters = Collections.unmodifiableMap(new LinkedHashMap<>(parameters));
        metrics = Collections.unmodifiableMap(new LinkedHashMap<>(metrics));
    }

    public static Operation of(String name) {
        return new Operation(name, Map.of(), Map.of(), null);
    }

    /** Adds a parameter. A string is stored as it is; a number, list or map as JSON text. */
    public Operation withParameter(String key, Object value) {
        Map<String, String> more = new LinkedHashMap<>(parameters);
        more.put(key, value instanceof String text ? text : Json.write(value));
        return new Operation(name, more, metrics, userMetadata);
    }

    public Operation withMetric(String key, long value) {
        Map<String, String> more = new LinkedHashMap<>(metrics);
        more.put(key, Long.toString(value));
        return new Operation(name, parameters, more, userMetadata);
    }

    public Operation withUserMetadata(@Nullable String text) {
        return new Operation(name, parameters, metrics, text);
    }
}
