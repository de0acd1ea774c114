package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

/** A table with the key {@code id} swaps two amounts, and its copy has the key {@code amount}. */
class OtherKeyTest {
    private static final List<Row> SWAPPED = List.of(Row.of(1L, 20L), Row.of(2L, 10L));

    @TempDir Path folder;
    private DeltaSourceBuilder changelog;

    @BeforeEach
    void swap() {
        Table table = Fixtures.keyedAmounts(folder.resolve("t"), false);
        table.append(Row.of(1L, 10L), Row.of(2L, 20L));
        table.commit("UPDATE", Fixtures.rewrite(table, SWAPPED, true));
        changelog =
                Fixtures.source(table).changes(ChangeMode.CHANGELOG).startVersion(1).endVersion(2);
    }

    @Test
    void aDeltajSinkWithAnotherKeyLosesNoRow() throws Exception {
        Path copy = folder.resolve("copy");
        StreamExecutionEnvironment env = TestCluster.environment();

        env.fromSource(changelog.build(), WatermarkStrategy.noWatermarks(), "t")
                .sinkTo(
                        DeltaSink.builder(
                                        copy.toString(),
                                        TestTables.rowType(
                                                "id BIGINT NOT NULL, amount BIGINT NOT NULL"))
                                .primaryKey("amount")
                                .build());
        env.execute();

        assertThat(TestTables.open(copy).rows()).containsExactlyInAnyOrderElementsOf(SWAPPED);
    }

    @Test
    void aGivenKeyReplacesTheStoredOne() throws Exception {
        assertThat(SimulatedJob.read(changelog.startVersion(2).primaryKey(List.of("amount"))))
                .containsSequence("-U 1, 10", "+U 2, 10")
                .containsSequence("-U 2, 20", "+U 1, 20")
                .hasSize(4);
        assertThatThrownBy(changelog.primaryKey(List.of("amuont"))::build)
                .hasMessageContainingAll("no column `amuont`", "[id, amount]");
    }
}
