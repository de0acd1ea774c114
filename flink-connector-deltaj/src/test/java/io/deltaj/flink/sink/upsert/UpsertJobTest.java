package io.deltaj.flink.sink.upsert;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.stream.LongStream;

/** Upserts in a real job. */
class UpsertJobTest {
    @TempDir Path folder;

    @Test
    void aBatchJobKeepsEachKeysOrderAcrossItsShuffle() throws Exception {
        RowType rowType = TestTables.rowType("id BIGINT, v BIGINT");
        StreamExecutionEnvironment environment = TestCluster.batch();
        environment.setParallelism(3).getConfig().enableObjectReuse();
        DataStream<RowData> changes =
                environment
                        .fromSequence(0, 9_999)
                        .setParallelism(1)
                        .<RowData>map(
                                n ->
                                        GenericRowData.ofKind(
                                                n % 7 == 0 ? RowKind.DELETE : RowKind.UPDATE_AFTER,
                                                n % 100,
                                                n),
                                InternalTypeInfo.of(rowType))
                        .setParallelism(1);
        changes.sinkTo(
                DeltaSink.builder(folder.resolve("customers").toString(), rowType)
                        .primaryKey("id")
                        .build());
        environment.execute();

        assertThat(TestTables.open(folder.resolve("customers")).rows())
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(9_900, 10_000)
                                .filter(n -> n % 7 != 0)
                                .mapToObj(n -> Row.of(n % 100, n))
                                .toList());
    }
}
