package io.deltaj.flink.table.schema;

import io.deltaj.flink.data.type.ColumnReference;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.JsonFields;

import org.apache.flink.table.utils.EncodingUtils;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Flink SQL text over a table's columns, as Flink prints it: every name is in backticks.
 *
 * @param fields the table's fields that it reads
 * @param virtualColumns the computed and metadata columns that it reads
 */
record StoredExpression(String sql, List<ColumnReference> fields, List<String> virtualColumns) {
    private static final String NAME = "`(?:[^`]++|``)*+`";
    private static final Pattern NAMES = Pattern.compile(NAME);

    /**
     * Matches a string literal, a function name, a field access on a result or, as group 1, a path
     * that starts at a column.
     */
    private static final Pattern TOKEN =
            Pattern.compile(
                    "'[^']*+'|%1$s\\(|\\.%1$s|(%1$s)"
                            .replace("%1$s", NAME + "(?:\\." + NAME + ")*+"));

    static StoredExpression of(String sql, Metadata table, Set<String> virtualColumns) {
        Set<ColumnReference> fields = new LinkedHashSet<>();
        Set<String> virtual = new LinkedHashSet<>();
        for (MatchResult token : TOKEN.matcher(sql).results().toList()) {
            if (token.group(1) != null) {
                List<String> path = path(token.group(1));
                ColumnReference.to(table, path).ifPresent(fields::add);
                if (virtualColumns.contains(path.get(0))) {
                    virtual.add(path.get(0));
                }
            }
        }
        return new StoredExpression(sql, List.copyOf(fields), List.copyOf(virtual));
    }

    /**
     * Returns the text with the columns' current names, or nothing if a column that it reads was
     * dropped or has changed its type.
     */
    Optional<String> bind(Metadata table, Set<String> presentVirtualColumns) {
        Map<List<String>, List<String>> renamed = new HashMap<>();
        for (ColumnReference field : fields) {
            Optional<ColumnReference.Target> target = field.findAlike(table);
            if (target.isEmpty()) {
                return Optional.empty();
            }
            renamed.put(field.path(), target.get().path());
        }
        if (!presentVirtualColumns.containsAll(virtualColumns)) {
            return Optional.empty();
        }
        return Optional.of(
                TOKEN.matcher(sql).replaceAll(t -> Matcher.quoteReplacement(rename(t, renamed))));
    }

    private static String rename(MatchResult token, Map<List<String>, List<String>> renamed) {
        List<String> path = token.group(1) == null ? List.of() : path(token.group(1));
        for (int length = path.size(); length > 0; length--) {
            List<String> start = renamed.get(path.subList(0, length));
            if (start != null) {
                List<String> names = new ArrayList<>(start);
                names.addAll(path.subList(length, path.size()));
                return names.stream()
                        .map(EncodingUtils::escapeIdentifier)
                        .collect(Collectors.joining("."));
            }
        }
        return token.group();
    }

    static List<String> path(String quotedNames) {
        return NAMES.matcher(quotedNames)
                .results()
                .map(MatchResult::group)
                .map(name -> name.substring(1, name.length() - 1).replace("``", "`"))
                .toList();
    }

    Map<String, Object> toJson() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("sql", sql);
        json.put("fields", fields.stream().map(ColumnReference::toJson).toList());
        if (!virtualColumns.isEmpty()) {
            json.put("virtualColumns", virtualColumns);
        }
        return json;
    }

    static StoredExpression fromJson(JsonFields json) {
        return new StoredExpression(
                json.text("sql"),
                json.objects("fields").stream().map(ColumnReference::fromJson).toList(),
                json.texts("virtualColumns"));
    }
}
