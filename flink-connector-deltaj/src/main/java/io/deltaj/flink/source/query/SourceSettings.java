package io.deltaj.flink.source.query;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.Timestamps;
import io.deltaj.log.expr.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/**
 * What the builder was told.
 *
 * @param filter decides on each row
 * @param skipping decides only on files and row groups
 * @param bounded whether the read ends with what the table holds now
 */
@Internal
public record SourceSettings(
        TableOptions options,
        RequestedFields projection,
        List<String> metadataColumns,
        @Nullable Expression filter,
        @Nullable Expression skipping,
        long limit,
        boolean bounded,
        ZoneId zone,
        List<String> dynamicFilterColumns,
        List<String> primaryKey) {

    Optional<Instant> time(ConfigOption<String> option) {
        try {
            return options.find(option).map(text -> Timestamps.parse(text, zone));
        } catch (IllegalArgumentException e) {
            throw options.invalid("'%s' is not valid. %s".formatted(option.key(), e.getMessage()));
        }
    }
}
