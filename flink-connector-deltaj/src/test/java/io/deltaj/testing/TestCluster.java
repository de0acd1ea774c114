package io.deltaj.testing;

import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.util.MiniClusterPipelineExecutorServiceLoader;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The one MiniCluster that the tests of a JVM share. Jobs have parallelism 2 and do not restart
 * unless a test says otherwise. The jobs that a test leaves running are cancelled after it.
 */
public final class TestCluster {
    private static final InMemoryReporter METRICS = InMemoryReporter.create();
    private static final MiniCluster CLUSTER = start();

    private TestCluster() {}

    public static MiniCluster get() {
        return CLUSTER;
    }

    /** Returns the metrics of running jobs. */
    public static InMemoryReporter metrics() {
        return METRICS;
    }

    public static StreamExecutionEnvironment environment() {
        return environment(Map.of());
    }

    public static StreamExecutionEnvironment batch() {
        return environment().setRuntimeMode(RuntimeExecutionMode.BATCH);
    }

    public static StreamExecutionEnvironment environment(Map<String, String> settings) {
        return new Environment(Configuration.fromMap(settings));
    }

    /**
     * Makes {@code getExecutionEnvironment()} and {@code TableEnvironment.create} on this thread
     * use the shared cluster.
     */
    public static void useAsDefault() {
        Environment.install();
    }

    /** Undoes {@link #useAsDefault}. */
    public static void stopUsingAsDefault() {
        Environment.uninstall();
    }

    /** Returns the settings under which a job's checkpoints outlive it, below a folder. */
    public static Map<String, String> retainingCheckpoints(Path folder) {
        return Map.of(
                "execution.checkpointing.dir",
                folder.resolve("checkpoints").toUri().toString(),
                "execution.checkpointing.externalized-checkpoint-retention",
                "RETAIN_ON_CANCELLATION");
    }

    /** Returns the path of the last checkpoint that a job completed. */
    public static String latestCheckpoint(JobClient job) throws Exception {
        return CLUSTER.getArchivedExecutionGraph(job.getJobID())
                .get()
                .getCheckpointStatsSnapshot()
                .getHistory()
                .getLatestCompletedCheckpoint()
                .getExternalPath();
    }

    /** Takes a checkpoint of every job that can take one now. */
    static void triggerCheckpoints() throws Exception {
        for (var job : CLUSTER.listJobs().get()) {
            if (job.getJobState() == JobStatus.RUNNING) {
                CLUSTER.triggerCheckpoint(job.getJobId()).exceptionally(notReady -> null).get();
            }
        }
    }

    /** Cancels every job that still runs, and waits for its end. */
    public static void cancelJobs() throws Exception {
        for (var job : CLUSTER.listJobs().get()) {
            if (!job.getJobState().isGloballyTerminalState()) {
                // A job that ends by itself just now refuses the request.
                CLUSTER.cancelJob(job.getJobId()).exceptionally(ended -> null).get();
                CLUSTER.requestJobResult(job.getJobId()).get();
            }
        }
    }

    private static MiniCluster start() {
        Configuration settings =
                Configuration.fromMap(
                        Map.of(
                                "rest.bind-address", "127.0.0.1",
                                "rest.bind-port", "0",
                                "taskmanager.memory.network.min", "256m",
                                "taskmanager.memory.network.max", "256m",
                                "taskmanager.memory.managed.size", "1024m",
                                "taskmanager.network.sort-shuffle.min-buffers", "16",
                                "slotmanager.requirement-check.delay", "1ms",
                                "heartbeat.timeout", "5min",
                                "pekko.ask.timeout", "2min"));
        settings.setString("web.refresh-interval", "50ms");
        settings.setString("metrics.fetcher.update-interval", "100ms");
        METRICS.addToConfiguration(settings);
        MiniCluster cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(settings)
                                .setCommonBindAddress("127.0.0.1")
                                .setNumSlotsPerTaskManager(16)
                                .build());
        try {
            cluster.start();
        } catch (Exception e) {
            throw new IllegalStateException("The test cluster did not start", e);
        }
        AwaitBackgroundWork.afterEachTest(TestCluster::cancelJobs);
        return cluster;
    }

    private static final class Environment extends StreamExecutionEnvironment {
        Environment(Configuration settings) {
            super(new MiniClusterPipelineExecutorServiceLoader(CLUSTER), complete(settings), null);
        }

        static void install() {
            initializeContextEnvironment(Environment::new);
        }

        static void uninstall() {
            resetContextEnvironment();
        }

        private static Configuration complete(Configuration settings) {
            Configuration all =
                    Configuration.fromMap(
                            Map.of("parallelism.default", "2", "restart-strategy.type", "none"));
            all.addAll(settings);
            return MiniClusterPipelineExecutorServiceLoader.updateConfigurationForMiniCluster(
                    all, List.of(), List.of());
        }
    }
}
