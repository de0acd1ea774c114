package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.expr.SqlText;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;

/**
 * The options that say what a keyed sink's rows mean, checked against its input.
 *
 * @param orderBy the input's spelling of the order columns
 * @param deleteWhen null if only a row's kind makes it a delete
 */
@Internal
public record ChangeRules(
        Merge merge, List<String> orderBy, Duration retention, @Nullable String deleteWhen)
        implements Serializable {
    /** The end of a remedy, for an option that the user may not have typed. */
    static final String IF_STORED =
            "If the table stores the option, change it with ALTER TABLE, or switch it off for this job with an empty value";

    /**
     * Refuses rules that cannot work.
     *
     * @param omitted the fields whose values the sink ignores
     */
    public static ChangeRules of(
            TableOptions options, RowType rowType, List<String> omitted, PrimaryKey key) {
        RowType input =
                new RowType(
                        false,
                        rowType.getFields().stream()
                                .filter(
                                        field ->
                                                omitted.stream()
                                                        .noneMatch(
                                                                field.getName()::equalsIgnoreCase))
                                .toList());
        ChangeRules rules =
                new ChangeRules(
                        options.get(DeltaOptions.SINK_MERGE),
                        RuleOptions.given(options, DeltaOptions.SINK_ORDER_BY)
                                .map(text -> orderColumns(options, text, input))
                                .orElse(List.of()),
                        options.get(DeltaOptions.SINK_ORDER_RETENTION),
                        RuleOptions.given(options, DeltaOptions.SINK_DELETE_WHEN).orElse(null));
        if (key.isEmpty() && (rules.readsStoredRows() || rules.deleteWhen != null)) {
            ConfigOption<?> option =
                    !rules.orderBy.isEmpty()
                            ? DeltaOptions.SINK_ORDER_BY
                            : rules.deleteWhen != null
                                    ? DeltaOptions.SINK_DELETE_WHEN
                                    : DeltaOptions.SINK_MERGE;
            throw options.invalid("'%s' needs a primary key, and the sink has none", option.key())
                    .remedy("Declare a key, or remove the option");
        }
        if (rules.deleteWhen != null) {
            DeleteCondition.check(options, rules.deleteWhen, rowType);
        }
        return rules;
    }

    private static List<String> orderColumns(TableOptions options, String text, RowType input) {
        List<List<String>> paths;
        try {
            paths = SqlText.parseNames(text);
        } catch (IllegalArgumentException e) {
            throw options.invalid("'sink.order-by' = '%s' is not a list of columns", text)
                    .remedy(
                            "Separate names by commas, and put backticks around unusual ones. The greater value always wins, so there is no ASC or DESC");
        }
        return paths.stream()
                .map(path -> orderColumn(options, String.join(".", path), input))
                .distinct()
                .toList();
    }

    private static String orderColumn(TableOptions options, String name, RowType input) {
        int position = new NameIndex(input.getFieldNames()).of(name);
        if (position < 0) {
            TableError<IllegalArgumentException> error =
                    options.invalid(
                            "'sink.order-by' names `%s`, but the rows have no such column", name);
            throw name.contains(".")
                    ? error.remedy("Order by a top-level column, and copy a nested field into one")
                    : error.remedy(
                            "Add it to the input, or name one of %s. %s",
                            input.getFieldNames(), IF_STORED);
        }
        RowField field = input.getFields().get(position);
        if (!KeyEncoder.supports(field.getType())) {
            throw options.invalid(
                            "'sink.order-by' names `%s`, whose type %s has no order",
                            field.getName(), field.getType().asSummaryString())
                    .remedy("Use numbers, strings, bytes, booleans, dates or timestamps");
        }
        return field.getName();
    }

    /**
     * Whether a change's effect depends on its key's stored row. Otherwise the last change wins.
     */
    public boolean readsStoredRows() {
        return merge != Merge.REPLACE || !orderBy.isEmpty();
    }

    /** Returns when a delete that arrives now is forgotten. */
    public long expiry() {
        long now = System.currentTimeMillis();
        return now + Math.min(retention.toMillis(), Long.MAX_VALUE - now);
    }
}
