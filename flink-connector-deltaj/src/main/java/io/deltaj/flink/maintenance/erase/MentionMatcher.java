package io.deltaj.flink.maintenance.erase;

import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowScan;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Cast;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Literal;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Matches the rejected events whose text has one of a filter's texts or numbers. The filter itself
 * cannot be tested on an event that could not be read, or whose table is unknown.
 *
 * @param onlyUnreadable whether to pass over the events that are rows
 */
record MentionMatcher(FilterMatcher filter, boolean onlyUnreadable) implements RowMatcher {
    @Override
    public RowScan scanOf(Location root, Metadata rejects) {
        List<Pattern> values = mentionsOf(filter.condition()).map(Pattern::compile).toList();
        StructType columns =
                StructType.of(rejects.columns().get("row_kind"), rejects.columns().get("row_json"));
        return new RowScan(
                ReadPlan.of(root, rejects, TypeMapping.toFlink(columns)),
                file -> !values.isEmpty(),
                row -> {
                    if (onlyUnreadable
                            && !row.getString(0).toString().equals(RejectsTable.UNREADABLE_KIND)) {
                        return false;
                    }
                    // An unreadable event is JSON inside JSON, so it is escaped twice.
                    String text = row.getString(1).toString().replace("\\", "");
                    return values.stream().anyMatch(value -> value.matcher(text).find());
                });
    }

    private static Stream<String> mentionsOf(Expression part) {
        if (part instanceof Call call) {
            return call.arguments().stream().flatMap(MentionMatcher::mentionsOf);
        } else if (part instanceof Cast cast) {
            return mentionsOf(cast.input());
        }
        Object value = part instanceof Literal literal ? literal.value() : null;
        if (value instanceof Number) {
            return Stream.of(":\\s*\"?" + Pattern.quote(value.toString()) + "(?![\\w.-])");
        }
        // The wildcards are those of LIKE.
        return value instanceof String text && !text.replace("%", "").isBlank()
                ? Stream.of(
                        "(?is)"
                                + Stream.of(text.replace("\\", "").split("%"))
                                        .filter(piece -> !piece.isEmpty())
                                        .map(Pattern::quote)
                                        .collect(Collectors.joining(".*")))
                : Stream.empty();
    }
}
