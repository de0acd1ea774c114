package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;
import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.PartitionOverwrite;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

import java.time.Instant;

/** An overwrite that does not say what becomes of the partitions that get no rows. */
class PartitionOverwriteTest extends SinkFixture {
    private static final RowType DAYS = rowType("id INT, city STRING, `day` INT");

    @Test
    void sqlKeepsRomeUnlessToldOtherwise() {
        Sql sql = Sql.batch(path.getParent());
        Table t =
                TestTables.create(
                        path.resolveSibling("default.db/t"), "id INT, city STRING", "city");
        t.append(Row.of(7, "Oslo"), Row.of(8, "Rome"));

        assertThat(sql.error("INSERT OVERWRITE t VALUES (1, 'Oslo')"))
                .contains("(city = 'Rome')", "'sink.partition-overwrite' = 'dynamic'", "'static'");
        assertThat(t.rows()).containsExactlyInAnyOrder(Row.of(7, "Oslo"), Row.of(8, "Rome"));

        sql.run(
                "INSERT OVERWRITE t /*+ OPTIONS('sink.partition-overwrite' = 'static') */ VALUES (1, 'Oslo')");
        assertThat(t.rows()).containsExactly(Row.of(1, "Oslo"));
    }

    @Test
    void wholeTableIsOverwrittenIfEveryPartitionGetsRows() throws Exception {
        insert(sink().partitionBy("city"), row(1, "a"), row(2, null));

        assertThatThrownBy(() -> insert(sink().overwrite(), row(3, "a")))
                .hasMessageContaining("(city = NULL)");
        insert(sink().overwrite(), row(3, "a"), row(4, null), row(5, "b"));

        assertThat(ids()).containsExactly(3, 4, 5);
    }

    @Test
    void partialClauseMustFillEveryPartitionThatItMatches() throws Exception {
        insert(
                sink(DAYS).partitionBy("city", "day"),
                row(1, "a", 7),
                row(2, "a", 8),
                row(3, "b", 7));
        DeltaSinkBuilder cityA = sink(DAYS).overwrite().staticPartition("city", "a");

        assertThatThrownBy(() -> insert(cityA, row(4, "a", 7)))
                .hasMessageContaining("this overwrite: (city = 'a', day = '8'). Nothing");
        assertThat(ids()).containsExactly(1, 2, 3);

        insert(cityA, row(4, "a", 7), row(5, "a", 8));
        assertThat(ids()).containsExactly(3, 4, 5);
    }

    @Test
    void emptyInputEmptiesOnlyAPartitionThatIsNamedInFull() throws Exception {
        insert(sink(DAYS).partitionBy("city", "day"), row(1, "a", 7), row(2, "a", 8));

        assertThatThrownBy(() -> insert(sink(DAYS).overwrite()))
                .hasMessageContaining("get no rows");
        assertThatThrownBy(() -> insert(sink(DAYS).overwrite().staticPartition("city", "a")))
                .hasMessageContaining("get no rows");
        insert(sink(DAYS).overwrite().staticPartition("CITY", "a").staticPartition("day", "7"));
        assertThat(ids()).containsExactly(2);

        insert(sink(DAYS).overwrite().partitionOverwrite(PartitionOverwrite.STATIC));
        assertThat(ids()).isEmpty();
    }

    @Test
    void staticTimestampIsInUtcForTheWritersAndForTheCommitter() throws Exception {
        insert(
                sink(rowType("id INT, ts TIMESTAMP_LTZ(6)"))
                        .partitionBy("ts")
                        .option("deltaj.expression-time-zone", "Europe/Oslo"),
                row(1, TimestampData.fromInstant(Instant.parse("2025-01-31T07:30:00Z"))),
                row(2, TimestampData.fromInstant(Instant.parse("2025-01-31T08:30:00Z"))));
        DeltaSinkBuilder overwrite =
                sink(rowType("id INT")).overwrite().staticPartition("ts", "2025-01-31 08:30:00");

        insert(overwrite, row(3));
        insert(overwrite, row(4));

        assertThat(ids()).containsExactly(1, 4);
    }

    @Test
    void keyedOverwriteFollowsTheSameRule() throws Exception {
        insert(sink().partitionBy("city").primaryKey("id").autoCompact(false), calls(1, 2));

        assertThatThrownBy(() -> insert(sink().primaryKey("id").overwrite(), calls(4)))
                .hasMessageContaining("(city = 'city2')");
        assertThat(ids()).containsExactly(1, 2);
    }
}
