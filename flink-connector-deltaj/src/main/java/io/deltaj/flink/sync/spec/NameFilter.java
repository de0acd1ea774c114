package io.deltaj.flink.sync.spec;

import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.configuration.ConfigOption;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * A parsed {@code sync.include} or {@code sync.exclude}: regular expressions, separated by commas,
 * in any letter case.
 */
record NameFilter(List<Pattern> patterns) implements Serializable {
    /** A comma in brackets, as in {@code \d{1,3}}, belongs to its expression. */
    private static final Pattern SEPARATOR = Pattern.compile("(?<!\\\\),(?![^(\\[{]*[)\\]}])");

    private static final Pattern SEMICOLON = Pattern.compile("(?<!\\\\);");

    static NameFilter parse(ConfigOption<String> option, Map<String, String> options) {
        String text = options.getOrDefault(option.key(), "");
        if (SEMICOLON.matcher(text).find()) {
            throw SyncError.of("'%s' = '%s' has a semicolon", option.key(), text)
                    .remedy("Separate tables by commas, or write \\; for a semicolon in a name");
        }
        try {
            return new NameFilter(
                    SEPARATOR
                            .splitAsStream(text)
                            .map(String::strip)
                            .filter(part -> !part.isEmpty())
                            .map(
                                    part ->
                                            Pattern.compile(
                                                    part,
                                                    Pattern.CASE_INSENSITIVE
                                                            | Pattern.UNICODE_CASE
                                                            | Pattern.DOTALL))
                            .toList());
        } catch (PatternSyntaxException e) {
            throw SyncError.of(
                            "'%s' = '%s' is not a regular expression (%s)",
                            option.key(), text, e.getDescription())
                    .remedy("Write .* for any text, as in 'shop\\..*'");
        }
    }

    boolean isEmpty() {
        return patterns.isEmpty();
    }

    /**
     * Whether an expression matches all of {@code db.schema.table}, {@code schema.table}, {@code
     * db.table} or {@code table}.
     */
    boolean matches(SourceTable source) {
        return Stream.of(
                        source,
                        new SourceTable(null, source.schema(), source.table()),
                        new SourceTable(source.db(), null, source.table()),
                        new SourceTable(null, null, source.table()))
                .map(SourceTable::toString)
                .anyMatch(
                        name ->
                                patterns.stream()
                                        .anyMatch(pattern -> pattern.matcher(name).matches()));
    }
}
