package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.json.JsonFields;

import org.jspecify.annotations.Nullable;

import java.util.Map;

/**
 * Who made a commit, when and why. Writers may store any JSON here, so all fields are kept. An
 * accessor returns null or empty if its field is absent or has another type.
 *
 * @param fields plain JSON values: String, Boolean, Long, BigDecimal, List, Map and null
 */
@Supported
public record CommitInfo(Map<String, Object> fields) implements Action {

    public CommitInfo {
        fields = OrderedMaps.copyOf(fields);
    }

    public static CommitInfo of(long timestamp, String operation) {
        return new CommitInfo(Map.of("timestamp", timestamp)).with("operation", operation);
    }

    /** Returns a copy with one field added or replaced. A null value changes nothing. */
    public CommitInfo with(String name, @Nullable Object value) {
        return value == null ? this : new CommitInfo(OrderedMaps.with(fields, name, value));
    }

    /** Returns the writer's clock, in epoch milliseconds. Time travel does not use it. */
    public @Nullable Long timestamp() {
        return number("timestamp");
    }

    public @Nullable Long inCommitTimestamp() {
        return number("inCommitTimestamp");
    }

    public @Nullable String operation() {
        return text("operation");
    }

    public Map<String, String> operationParameters() {
        return textMap("operationParameters");
    }

    public Map<String, String> operationMetrics() {
        return textMap("operationMetrics");
    }

    @Internal
    public Map<String, String> tags() {
        return textMap("tags");
    }

    public @Nullable Long readVersion() {
        return number("readVersion");
    }

    public @Nullable String isolationLevel() {
        return text("isolationLevel");
    }

    public @Nullable Boolean isBlindAppend() {
        return fields.get("isBlindAppend") instanceof Boolean flag ? flag : null;
    }

    public @Nullable String userMetadata() {
        return text("userMetadata");
    }

    public @Nullable String engineInfo() {
        return text("engineInfo");
    }

    public @Nullable String txnId() {
        return text("txnId");
    }

    public @Nullable String text(String name) {
        return fields.get(name) instanceof String text ? text : null;
    }

    public @Nullable Long number(String name) {
        return fields.get(name) instanceof Long number ? number : null;
    }

    /** Returns an object's fields; values that are not strings come as JSON text. */
    public Map<String, String> textMap(String name) {
        return fields.get(name) instanceof Map ? new JsonFields(fields).textMap(name) : Map.of();
    }
}
