package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.testing.TestCluster;

import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.util.Map;

/** Stops bounded streaming jobs long before the end of their input. */
@Timeout(120)
class DrainTest extends SinkFixture {
    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    @ParameterizedTest
    @CsvSource({
        "overwrite, true",
        "overwrite, false",
        "replace, true",
        "replace, false",
        "create, true",
        "create, false"
    })
    void drainedStatementChangesNothing(String statement, boolean checkpoints) throws Exception {
        if (!statement.equals("create")) {
            insert(sink(), calls(1, 2));
        }
        long before = version();
        JobClient job =
                start(
                        switch (statement) {
                            case "overwrite" -> sink().overwrite();
                            case "replace" -> sink().replaceTable();
                            default -> sink().createWithData();
                        },
                        checkpoints);

        Throwable refusal = catchThrowable(() -> stop(job, true));

        assertThat(refusal).isNotNull();
        if (checkpoints) {
            // The drained tasks fail, and this job does not restart.
            refusal = catchThrowable(() -> job.getJobExecutionResult().get());
        } else {
            assertThat(job.getJobStatus().get()).isEqualTo(JobStatus.RUNNING);
            TestCluster.cancelJobs();
        }
        assertThat(refusal).hasStackTraceContaining("a stop with drain would commit only a part");
        assertThat(version()).isEqualTo(before);
    }

    @Test
    void stopWithoutDrainKeepsTheOverwriteForLater() throws Exception {
        insert(sink(), calls(1, 2));

        assertThat(stop(start(sink().overwrite(), true), false)).contains("savepoint-");

        assertThat(ids()).containsExactly(1, 2);
    }

    private JobClient start(DeltaSinkBuilder sink, boolean checkpoints) throws Exception {
        StreamExecutionEnvironment env =
                TestCluster.environment(
                        checkpoints
                                ? Map.of("execution.checkpointing.interval", "100 ms")
                                : Map.of());
        DataGeneratorSource<Long> slow =
                new DataGeneratorSource<>(
                        n -> n, 1_000_000, RateLimiterStrategy.perSecond(200), Types.LONG);
        env.fromSource(slow, WatermarkStrategy.noWatermarks(), "ids")
                .<RowData>map(n -> row(n.intValue(), "Oslo"), InternalTypeInfo.of(CALLS))
                .sinkTo(sink.build());
        JobClient job = env.executeAsync();
        CommonTestUtils.waitForAllTaskRunning(TestCluster.get(), job.getJobID(), false);
        return job;
    }

    private String stop(JobClient job, boolean drain) throws Exception {
        return job.stopWithSavepoint(drain, savepoints(), SavepointFormatType.CANONICAL).get();
    }

    private String savepoints() {
        return path.resolveSibling("savepoints").toUri().toString();
    }
}
