package io.deltaj.log.expr;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.source.DeltaSource;
import io.deltaj.testing.DocExamples;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

class ExpressionDocsTest {
    private final DocExamples page = DocExamples.page("expressions.md");

    @Test
    void bothFiltersFindTheLongCallInOslo(@TempDir Path folder) throws Exception {
        TestTables.create(folder.resolve("calls"), "seconds INT, city STRING", "city")
                .append(Row.of(61, "Oslo"), Row.of(60, "Oslo"), Row.of(99, "Rome"));
        String code = page.replace("/data", folder).blocks("java").get(0);
        List<?> sources =
                (List<?>)
                        DocExamples.runJava(
                                folder, code + "return java.util.List.of(fromText, built);");
        for (Object source : sources) {
            assertThat(
                            TestCluster.environment()
                                    .fromSource(
                                            (DeltaSource) source,
                                            WatermarkStrategy.noWatermarks(),
                                            "calls")
                                    .setParallelism(1)
                                    .map(row -> row.getInt(0))
                                    .setParallelism(1)
                                    .executeAndCollect(1))
                    .containsExactly(61);
        }
    }

    @Test
    void everyOperatorIsListed() {
        assertThat(Operator.values())
                .allSatisfy(
                        operator -> assertThat(page.text()).contains("`" + operator.sql() + "`"));
    }
}
