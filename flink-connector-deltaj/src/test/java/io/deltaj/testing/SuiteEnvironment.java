package io.deltaj.testing;

import org.apache.flink.connector.testframe.environment.TestEnvironment;
import org.apache.flink.connector.testframe.environment.TestEnvironmentSettings;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** The shared cluster, as Flink's connector test suites want it. Savepoints go to a folder. */
public record SuiteEnvironment(Supplier<Path> folder, Duration checkpointInterval)
        implements TestEnvironment {
    @Override
    public StreamExecutionEnvironment createExecutionEnvironment(TestEnvironmentSettings settings) {
        Map<String, String> options =
                new HashMap<>(
                        Map.of(
                                "execution.checkpointing.interval",
                                checkpointInterval.toMillis() + " ms"));
        if (settings.getSavepointRestorePath() != null) {
            options.put("execution.state-recovery.path", settings.getSavepointRestorePath());
        }
        return TestCluster.environment(options);
    }

    @Override
    public Endpoint getRestEndpoint() {
        URI address = TestCluster.get().getRestAddress().join();
        return new Endpoint(address.getHost(), address.getPort());
    }

    @Override
    public String getCheckpointUri() {
        return folder.get().resolve("savepoints").toUri().toString();
    }

    @Override
    public void startUp() {}

    @Override
    public void tearDown() throws Exception {
        TestCluster.cancelJobs();
    }
}
