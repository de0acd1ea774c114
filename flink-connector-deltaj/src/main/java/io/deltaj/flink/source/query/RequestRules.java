package io.deltaj.flink.source.query;

import static io.deltaj.flink.options.DeltaOptions.SCAN_CHANGES;
import static io.deltaj.flink.options.DeltaOptions.SCAN_CONSUMER_ID;
import static io.deltaj.flink.options.DeltaOptions.SCAN_END_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_END_VERSION;
import static io.deltaj.flink.options.DeltaOptions.SCAN_ON_CHANGE_COMMIT;
import static io.deltaj.flink.options.DeltaOptions.SCAN_READ_OPTIMIZED;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_OFFSET;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_START_VERSION;
import static io.deltaj.flink.options.DeltaOptions.SCAN_TIMESTAMP;
import static io.deltaj.flink.options.DeltaOptions.SCAN_VERSION;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.configuration.ConfigOption;

import java.util.List;

/** Refuses combinations of options that contradict each other, before the table is opened. */
final class RequestRules {
    private static final List<ConfigOption<?>> SNAPSHOT =
            List.of(SCAN_VERSION, SCAN_TIMESTAMP, SCAN_READ_OPTIMIZED);
    private static final List<ConfigOption<?>> START =
            List.of(SCAN_START_VERSION, SCAN_START_TIMESTAMP, SCAN_START_OFFSET);
    private static final List<ConfigOption<?>> END = List.of(SCAN_END_VERSION, SCAN_END_TIMESTAMP);
    private static final List<ConfigOption<?>> FOLLOWING = List.of(SCAN_CHANGES, SCAN_CONSUMER_ID);

    private RequestRules() {}

    static void check(SourceSettings request) {
        TableOptions options = request.options();
        atMostOne(options, SNAPSHOT, "which snapshot to read");
        atMostOne(options, START, "where to start");
        atMostOne(options, END, "where to end");
        for (String snapshot : given(options, SNAPSHOT)) {
            for (List<ConfigOption<?>> others : List.of(START, END, FOLLOWING)) {
                List<String> incremental = given(options, others);
                if (!incremental.isEmpty()) {
                    throw options.invalid(
                            "'%s' reads one snapshot, but '%s' is for reading commits. Remove one."
                                    .formatted(snapshot, incremental.get(0)));
                }
            }
        }
        ChangeMode mode = options.get(SCAN_CHANGES);
        if (mode != ChangeMode.APPEND
                && options.get(SCAN_ON_CHANGE_COMMIT) != OnChangeCommit.FAIL) {
            throw options.invalid(
                    "'%s' = '%s' emits every change, so '%s' does not apply. Remove one."
                            .formatted(
                                    SCAN_CHANGES.key(),
                                    TableOptions.format(mode),
                                    SCAN_ON_CHANGE_COMMIT.key()));
        }
        if (options.find(SCAN_CONSUMER_ID).isPresent() && request.bounded()) {
            throw options.invalid(
                    "'%s' moves on as checkpoints complete, which a batch read does not take. Run a streaming job, or give the offset as '%s'."
                            .formatted(SCAN_CONSUMER_ID.key(), SCAN_START_OFFSET.key()));
        }
        if (request.limit() < 0) {
            throw options.invalid("the limit is negative. Give 0 or more rows.");
        }
    }

    private static void atMostOne(TableOptions options, List<ConfigOption<?>> group, String what) {
        List<String> keys = given(options, group);
        if (keys.size() > 1) {
            throw options.invalid(
                    "'%s' and '%s' both say %s. Remove one."
                            .formatted(keys.get(0), keys.get(1), what));
        }
    }

    /** An option that is set to its default asks for nothing. */
    private static List<String> given(TableOptions options, List<ConfigOption<?>> group) {
        return group.stream()
                .filter(o -> options.find(o).filter(v -> !v.equals(o.defaultValue())).isPresent())
                .map(ConfigOption::key)
                .toList();
    }
}
