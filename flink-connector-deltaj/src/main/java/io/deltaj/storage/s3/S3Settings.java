package io.deltaj.storage.s3;

import io.deltaj.common.Internal;
import io.deltaj.storage.Location;
import io.deltaj.storage.StorageProvider;

import org.jspecify.annotations.Nullable;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How to reach a store, read from deltaj's options or from the keys of Flink's and Hadoop's S3. */
@Internal
public record S3Settings(
        @Nullable URI endpoint,
        @Nullable String region,
        boolean pathStyle,
        @Nullable String accessKey,
        @Nullable String secretKey,
        @Nullable String sessionToken,
        @Nullable S3Encryption encryption) {
    private static final String ENDPOINT = "s3.endpoint";
    private static final String REGION = "s3.region";
    private static final String PATH_STYLE = "s3.path-style-access";
    private static final String ACCESS_KEY = "s3.access-key";
    private static final String SECRET_KEY = "s3.secret-key";
    private static final String SESSION_TOKEN = "s3.session-token";
    private static final String S3A_PREFIX = "fs.s3a.";
    static final String S3A_OPTION = StorageProvider.HADOOP_PREFIX + S3A_PREFIX;

    /** Where Flink's S3 file systems look in its configuration. A later prefix wins. */
    private static final List<String> FLINK_PREFIXES =
            List.of("flink." + S3A_OPTION, "presto.s3.", S3A_PREFIX, "s3a.", "s3.");

    private static final Pattern AWS_GLOBAL = Pattern.compile("https://s3\\.amazonaws\\.com/?");
    private static final Pattern AWS_REGIONAL =
            Pattern.compile(
                    "[.-]((?:[a-z]{2}|eusc)(?:-[a-z]+)+-\\d+)(?:\\.vpce)?\\.amazonaws\\.(?:com|com\\.cn|eu)$");
    private static final List<String> CREDENTIALS = List.of(ACCESS_KEY, SECRET_KEY, SESSION_TOKEN);

    /** Each option, with what follows {@code s3.} or {@code fs.s3a.} in its other spelling. */
    private static final Map<String, String> SPELLINGS =
            Map.of(
                    ENDPOINT, "endpoint",
                    REGION, "endpoint.region",
                    PATH_STYLE, "path.style.access",
                    ACCESS_KEY, "access.key",
                    SECRET_KEY, "secret.key",
                    SESSION_TOKEN, "session.token");

    /** Returns the options' own names. */
    public static List<String> keys() {
        return SPELLINGS.keySet().stream().sorted().toList();
    }

    public static boolean isKey(String key) {
        return !canonical(Map.of(key, "")).isEmpty();
    }

    /**
     * Returns the S3 settings among {@code defaults} that {@code given} leaves open. Credentials
     * come from one side only, since a key is useless with another key's secret or token.
     */
    public static Map<String, String> inherited(
            Map<String, String> given, Map<String, String> defaults) {
        Map<String, String> own = canonical(given);
        Map<String, String> inherited = canonical(defaults);
        inherited.keySet().removeAll(own.keySet());
        if (CREDENTIALS.stream().anyMatch(own::containsKey)) {
            CREDENTIALS.forEach(inherited::remove);
        }
        return inherited;
    }

    /** Returns {@code given}, and those of {@code defaults}, for S3 or not, that it leaves open. */
    public static Map<String, String> overlay(
            Map<String, String> given, Map<String, String> defaults) {
        Map<String, String> open = new TreeMap<>(defaults);
        open.keySet().removeIf(key -> BucketSettings.isSettledBy(given, key));
        return merge(given, open);
    }

    /** Joins settings of one place, where a bucket's own always beats a general one. */
    private static Map<String, String> merge(
            Map<String, String> given, Map<String, String> defaults) {
        Map<String, String> all = new TreeMap<>(defaults);
        all.keySet().removeIf(S3Settings::isKey);
        all.putAll(inherited(given, defaults));
        all.putAll(given);
        return all;
    }

    /**
     * Returns the S3 settings in Flink's configuration as options: those that deltaj follows, and
     * those that it must refuse.
     */
    public static Map<String, String> fromFlink(Map<String, String> configuration) {
        Map<String, String> options = Map.of();
        for (String prefix : FLINK_PREFIXES) {
            Map<String, String> renamed = new HashMap<>();
            Map<String, String> found = new HashMap<>();
            configuration.forEach(
                    (key, value) -> {
                        if (key.startsWith(prefix)) {
                            String name = key.substring(prefix.length());
                            renamed.put("s3." + name, value);
                            if (UnsupportedSettings.includes(name)) {
                                found.put(S3A_OPTION + name, value);
                            }
                        }
                    });
            found.putAll(canonical(renamed));
            options = merge(found, options);
        }
        return options;
    }

    /** Returns the options that decide where, as whom or how safely a table on S3 is written. */
    public static Map<String, String> decisive(Location table, Map<String, String> options) {
        Map<String, String> values = new TreeMap<>();
        if (table.scheme().startsWith("s3")) {
            values.putAll(BucketSettings.inEffect(table.authority(), options));
            UnsupportedSettings.inEffect(table, options)
                    .values()
                    .forEach(key -> values.put(key, options.getOrDefault(key, "")));
        }
        return values;
    }

    /** Returns the S3 settings among options as the properties of Hadoop's S3A. */
    public static Map<String, String> forHadoop(Location table, Map<String, String> options) {
        UnsupportedSettings.refuseFlinkSettings(table, options);
        Map<String, String> properties = new HashMap<>();
        canonical(options)
                .forEach((key, value) -> properties.put(S3A_PREFIX + SPELLINGS.get(key), value));
        return properties;
    }

    static S3Settings of(Location table, Map<String, String> options) {
        Map<String, String> values = BucketSettings.inEffect(table.authority(), options);
        values.values().removeIf(String::isEmpty);
        if (values.containsKey(ACCESS_KEY) != values.containsKey(SECRET_KEY)) {
            throw invalid(
                    table, "set both '%s' and '%s', or neither".formatted(ACCESS_KEY, SECRET_KEY));
        }
        String pathStyle = values.getOrDefault(PATH_STYLE, "false");
        if (!pathStyle.equalsIgnoreCase("true") && !pathStyle.equalsIgnoreCase("false")) {
            throw invalid(table, "set '" + PATH_STYLE + "' to true or false");
        }
        String text = values.get(ENDPOINT);
        URI endpoint = text == null ? null : parseEndpoint(table, text);
        if (endpoint != null && AWS_GLOBAL.matcher(endpoint.toString()).matches()) {
            // Without an endpoint, the client follows AWS's redirect to the bucket's region.
            endpoint = null;
        }
        return new S3Settings(
                endpoint,
                values.getOrDefault(REGION, endpoint == null ? null : awsRegionOf(endpoint)),
                Boolean.parseBoolean(pathStyle),
                values.get(ACCESS_KEY),
                values.get(SECRET_KEY),
                values.get(SESSION_TOKEN),
                S3Encryption.of(table.authority(), options));
    }

    private static @Nullable String awsRegionOf(URI endpoint) {
        Matcher host = AWS_REGIONAL.matcher(endpoint.getHost().toLowerCase(Locale.ROOT));
        return host.find() ? host.group(1) : null;
    }

    /** Returns the S3 settings among options, under their own names. */
    static Map<String, String> canonical(Map<String, String> options) {
        Map<String, String> values = new HashMap<>();
        SPELLINGS.forEach(
                (key, other) -> {
                    for (String spelling : List.of(S3A_OPTION + other, "s3." + other, key)) {
                        String value = options.get(spelling);
                        if (value != null) {
                            values.put(key, value.strip());
                        }
                    }
                });
        return values;
    }

    private static URI parseEndpoint(Location table, String text) {
        try {
            URI uri = new URI(text.contains("://") ? text : "https://" + text);
            if (uri.getHost() != null
                    && uri.getUserInfo() == null
                    && List.of("http", "https").contains(uri.getScheme())) {
                return uri;
            }
        } catch (URISyntaxException e) {
            // Reported below without the text, which may hold a password.
        }
        throw invalid(table, "set '" + ENDPOINT + "' to a URL such as https://host:9000");
    }

    private static IllegalArgumentException invalid(Location table, String remedy) {
        return new IllegalArgumentException(
                "Cannot reach " + table + " with these options: " + remedy + ".");
    }

    @Override
    public String toString() {
        return "S3 at " + (endpoint == null ? "AWS" : endpoint);
    }
}
