package io.deltaj.flink.sink.upsert;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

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
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The examples of docs/upserts.md, as real jobs. */
class UpsertJobTest {
    @TempDir Path folder;

    @Test
    void theSqlExamplesLeaveOneRowPerCustomer() {
        List<Map.Entry<String, List<String>>> results = Sql.runPage(page());
        assertThat(results.get(results.size() - 1).getValue())
                .containsExactly("1, Ada, Rome", "2, Bo, Oslo", "4, Cy, Graz");
    }

    @Test
    void aBatchJobKeepsEachKeysOrderAcrossItsShuffle() throws Exception {
        RowType rowType = TestTables.rowType("id BIGINT, v BIGINT");
        StreamExecutionEnvironment environment = TestCluster.batch();
        environment.setParallelism(3).getConfig().enableObjectReuse();
        Object changes =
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
        String setUp =
                """
                import org.apache.flink.streaming.api.datastream.DataStream;
                import org.apache.flink.table.data.RowData;
                var changes = (DataStream<RowData>) args[0];
                var rowType = (org.apache.flink.table.types.logical.RowType) args[1];
                """;
        DocExamples.runJava(folder, setUp + page().blocks("java").get(0), changes, rowType);
        environment.execute();

        assertThat(TestTables.open(folder.resolve("customers")).rows())
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(9_900, 10_000)
                                .filter(n -> n % 7 != 0)
                                .mapToObj(n -> Row.of(n % 100, n))
                                .toList());
    }

    private DocExamples page() {
        return DocExamples.page("upserts.md").replace("/data", folder);
    }
}
