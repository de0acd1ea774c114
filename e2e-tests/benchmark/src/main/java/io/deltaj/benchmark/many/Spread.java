package io.deltaj.benchmark.many;

import io.deltaj.benchmark.connector.ChecksumSink;
import io.deltaj.benchmark.connector.EventSource;
import io.deltaj.benchmark.connector.EventStream;
import io.deltaj.benchmark.connector.Events;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** Deals the flat events out to a number of tables by their key, and checks those tables. */
record Spread(int tables, boolean keyed) implements Serializable {
    static final String DATABASE = "db";
    static final String KEY = "id";
    static final long ABSENT = -1;
    static final RowType ROW_TYPE =
            (RowType)
                    LogicalTypeParser.parse(
                            "ROW<"
                                    + Events.FLAT_COLUMNS.replaceFirst("BIGINT", "BIGINT NOT NULL")
                                    + ">",
                            Spread.class.getClassLoader());

    /** Reads all rows of one table. */
    interface Reader {
        Stream<RowData> read(String table) throws IOException;
    }

    static DataStream<RowData> source(StreamExecutionEnvironment env, EventStream stream) {
        return env.fromSource(
                new EventSource(stream),
                WatermarkStrategy.noWatermarks(),
                "Events",
                InternalTypeInfo.of(ROW_TYPE));
    }

    static String nameOf(int table) {
        return "t" + table;
    }

    /**
     * Each of two readers has rows for every table, and no two rows of a reader in a row share one.
     */
    int tableOf(long key) {
        return (int) (key / 2 % tables);
    }

    /** Makes a row of the plain Java values that both systems' readers return. */
    static RowData rowOf(Function<String, @Nullable Object> values) {
        GenericRowData row = new GenericRowData(ROW_TYPE.getFieldCount());
        for (int i = 0; i < row.getArity(); i++) {
            Object value = values.apply(ROW_TYPE.getFields().get(i).getName());
            if (value instanceof String text) {
                value = StringData.fromString(text);
            } else if (value instanceof BigDecimal number) {
                value = DecimalData.fromBigDecimal(number, 12, 2);
            } else if (value instanceof LocalDateTime time) {
                value = TimestampData.fromLocalDateTime(time);
            }
            row.setField(i, value);
        }
        return row;
    }

    /**
     * Throws unless each table has exactly its keys below a limit.
     *
     * @param revisions gives a key's last revision, or {@link #ABSENT}
     */
    void check(Reader reader, long keys, LongUnaryOperator revisions) throws IOException {
        Events events = new Events();
        for (int table = 0; table < tables; table++) {
            List<Long> own = new ArrayList<>();
            for (long pair = 2L * table; pair < keys; pair += 2L * tables) {
                for (long key = pair; key < Math.min(keys, pair + 2); key++) {
                    if (revisions.applyAsLong(key) != ABSENT) {
                        own.add(key);
                    }
                }
            }
            String expected =
                    ChecksumSink.expect(
                            Events.FLAT_COLUMNS,
                            own.size(),
                            i ->
                                    events.flat(
                                            own.get((int) i),
                                            revisions.applyAsLong(own.get((int) i))));
            String found;
            try (Stream<RowData> stored = reader.read(nameOf(table))) {
                Iterator<RowData> rows = stored.iterator();
                found =
                        ChecksumSink.expect(Events.FLAT_COLUMNS, own.size(), i -> rows.next())
                                + (rows.hasNext() ? " with further rows" : "");
            }
            if (!found.equals(expected)) {
                throw new IllegalStateException(
                        "The checksum of %s is %s, not %s"
                                .formatted(nameOf(table), found, expected));
            }
        }
    }
}
