package io.deltaj.log.feature;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.Spelling;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableFeature.Support;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Checks the properties that a user gives to a table. Keys that do not start with {@code delta.}
 * may have any value.
 */
@Internal
public final class UserProperties {
    /**
     * The longest key of a property or an option, in characters. The limit is shared because a
     * catalog shows properties as options.
     */
    public static final int MAX_KEY_LENGTH = 4096;

    /** The longest value of a property or an option, in characters. */
    public static final int MAX_VALUE_LENGTH = 1_000_000;

    private static final String PREFIX = "delta.";
    private static final List<TableProperty<?>> READ_BY_WRITERS =
            List.of(
                    TableProperty.APPEND_ONLY,
                    TableProperty.CHANGE_DATA_FEED,
                    TableProperty.DELETION_VECTORS,
                    TableProperty.TYPE_WIDENING,
                    TableProperty.ROW_TRACKING,
                    TableProperty.ROW_TRACKING_SUSPENDED,
                    TableProperty.IN_COMMIT_TIMESTAMPS,
                    TableProperty.ISOLATION_LEVEL,
                    TableProperty.SET_TRANSACTION_RETENTION,
                    TableProperty.MAX_COLUMN_ID,
                    TableProperty.NUM_INDEXED_COLUMNS,
                    TableProperty.STATS_STRING_PREFIX_LENGTH,
                    TableProperty.RANDOMIZE_FILE_PREFIXES,
                    TableProperty.COMPRESSION_CODEC);

    private UserProperties() {}

    /**
     * Returns the properties with each known key and its value spelled as Spark reads them.
     *
     * @throws IllegalArgumentException for an unknown key or a bad value
     */
    public static Map<String, String> normalize(String table, Map<String, String> properties) {
        Map<String, String> normal = new LinkedHashMap<>();
        properties.forEach(
                (typed, text) -> {
                    String key = checkedKey(table, typed, text);
                    String value = normalizeValue(key, text);
                    String other = normal.put(key, value);
                    if (other != null && !other.equals(value)) {
                        throw TableError.of(
                                        table,
                                        "is given both '%s' and '%s' for the property '%s'",
                                        other,
                                        value,
                                        key)
                                .as(IllegalArgumentException::new)
                                .remedy("Keep one");
                    }
                });
        return normal;
    }

    /**
     * Returns the properties to store. Only changed entries are validated, since another engine may
     * know more keys and values. The spelling of unchanged values is still normalized.
     */
    static Map<String, String> normalizeChanges(
            String table, Map<String, String> existing, Map<String, String> properties) {
        Map<String, String> normal = new LinkedHashMap<>();
        Map<String, String> changed = new LinkedHashMap<>();
        properties.forEach(
                (key, value) -> {
                    if (existing.containsKey(key) && Objects.equals(value, existing.get(key))) {
                        // A stored protocol request keeps its text; otherwise it would count as a
                        // new request.
                        normal.put(
                                key, isProtocolRequest(key) ? value : normalizeValue(key, value));
                    } else {
                        changed.put(key, value);
                    }
                });
        normal.putAll(normalize(table, changed));
        // Spark refuses to set this level, which is the one that applies when none is set.
        normal.remove(TableProperty.ISOLATION_LEVEL.key(), "WriteSerializable");
        return normal;
    }

    /**
     * Returns the stored form of a value. A value that deltaj cannot parse is returned unchanged.
     */
    static String normalizeValue(String key, String value) {
        Optional<TableProperty<?>> property = known(key);
        try {
            return value == null || property.isEmpty() ? value : property.get().normalize(value);
        } catch (IllegalArgumentException unparsable) {
            return value;
        }
    }

    /**
     * Parses every property that a write or its commit reads, so that an invalid value fails before
     * any file is written.
     */
    public static void checkForWriting(String table, Metadata metadata) {
        READ_BY_WRITERS.forEach(property -> property.get(table, metadata.configuration()));
    }

    /** Returns the spelling under which a property is stored. */
    public static String canonicalKey(String key) {
        String lower = key.trim().toLowerCase(Locale.ROOT);
        return lower.startsWith(TableProperty.CONSTRAINT_PREFIX)
                        || lower.startsWith(TableProperty.FEATURE_PREFIX)
                ? lower
                : known(key).map(TableProperty::key).orElse(key);
    }

    /** Returns whether writers manage a property, so that users neither set nor copy it. */
    public static boolean isManaged(String key) {
        return known(key).filter(TableProperty::isManaged).isPresent();
    }

    /**
     * Returns the properties that request a feature or a protocol version, which must not be
     * stored. Requests that another engine has already stored are left out.
     */
    public static Map<String, String> newRequests(@Nullable Metadata before, Metadata after) {
        Map<String, String> requests = new LinkedHashMap<>(after.configuration());
        requests.keySet().removeIf(key -> !isProtocolRequest(key));
        if (before != null) {
            requests.entrySet().removeIf(before.configuration().entrySet()::contains);
        }
        return requests;
    }

    static boolean isProtocolRequest(String key) {
        String canonical = canonicalKey(key);
        return canonical.startsWith(TableProperty.FEATURE_PREFIX)
                || canonical.equals(TableProperty.MIN_READER_VERSION.key())
                || canonical.equals(TableProperty.MIN_WRITER_VERSION.key());
    }

    /**
     * Refuses to unset an unknown {@code delta.} key, or a protocol request, since deltaj never
     * lowers a protocol.
     */
    public static void checkRemovable(String table, String key) {
        String canonical = canonicalKey(key);
        if (isProtocolRequest(key)) {
            throw TableError.of(table, "cannot lose '%s', which is part of its protocol", key)
                    .as(IllegalArgumentException::new)
                    .remedy("Spark can drop features");
        }
        if (key.toLowerCase(Locale.ROOT).startsWith(PREFIX)
                && !canonical.startsWith(TableProperty.CONSTRAINT_PREFIX)
                && known(key).isEmpty()) {
            throw unknown(table, key);
        }
    }

    static List<TableFeature> requestedFeatures(Map<String, String> properties) {
        return properties.keySet().stream()
                .filter(key -> key.startsWith(TableProperty.FEATURE_PREFIX))
                .map(key -> key.substring(TableProperty.FEATURE_PREFIX.length()))
                .flatMap(name -> TableFeature.named(name).stream())
                .toList();
    }

    static Optional<TableProperty<?>> known(String key) {
        return TableProperty.all().stream()
                .filter(p -> p.key().equalsIgnoreCase(key.trim()))
                .findFirst();
    }

    private static String checkedKey(String table, String typed, String value) {
        if (typed.length() > MAX_KEY_LENGTH
                || (value != null && value.length() > MAX_VALUE_LENGTH)) {
            throw TableError.in(table, "the property '%.100s' is too long", typed)
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "Keep a key within %d characters and a value within %d",
                            MAX_KEY_LENGTH, MAX_VALUE_LENGTH);
        }
        String key = canonicalKey(typed);
        if (key.startsWith(TableProperty.FEATURE_PREFIX)) {
            checkFeatureRequest(table, typed.trim(), value.trim());
        } else if ((key.trim().toLowerCase(Locale.ROOT).startsWith(PREFIX)
                        || known(key).isPresent())
                && !key.startsWith(TableProperty.CONSTRAINT_PREFIX)) {
            TableProperty<?> property = known(key).orElseThrow(() -> unknown(table, typed));
            try {
                property.get(Map.of(key, value));
            } catch (DeltaException e) {
                throw TableError.in(table, "%s", e.getMessage())
                        .as(IllegalArgumentException::new)
                        .withQuotedRemedy();
            }
        }
        return key;
    }

    private static void checkFeatureRequest(String table, String key, String value) {
        String name = key.substring(TableProperty.FEATURE_PREFIX.length());
        Optional<TableFeature> feature = TableFeature.named(name);
        String problem;
        if (feature.isEmpty()) {
            List<String> names = Arrays.stream(TableFeature.values()).map(String::valueOf).toList();
            problem =
                    "there is no such feature. Did you mean '%s'?"
                            .formatted(Spelling.nearest(name, names).orElse(""));
        } else if (feature.get().support() != Support.FULL
                || feature.get() == TableFeature.CLUSTERING) {
            problem = "deltaj cannot add the feature " + feature.get() + ". Use Spark for that.";
        } else if (feature.get() == TableFeature.COLLATIONS
                || feature.get() == TableFeature.COLLATIONS_PREVIEW) {
            problem = "Spark cannot write a table with the feature collations. Leave it out.";
        } else if (!value.equalsIgnoreCase("supported") && !value.equalsIgnoreCase("enabled")) {
            problem = "its value is '" + value + "'. Set it to 'supported'.";
        } else {
            return;
        }
        throw TableError.of(table, "cannot have the property '%s': %s", key, problem)
                .as(IllegalArgumentException::new)
                .withQuotedRemedy();
    }

    private static IllegalArgumentException unknown(String table, String key) {
        List<String> keys =
                TableProperty.all().stream()
                        .filter(property -> !property.isManaged())
                        .map(TableProperty::key)
                        .toList();
        return TableError.of(table, "cannot have the unknown property '%s'", key)
                .as(IllegalArgumentException::new)
                .remedy("Did you mean '%s'?", Spelling.nearest(key, keys).orElse(""));
    }
}
