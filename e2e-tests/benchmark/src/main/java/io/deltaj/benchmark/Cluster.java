package io.deltaj.benchmark;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A Flink cluster in this JVM, which stays warm between jobs. */
public final class Cluster {
    public static final int PARALLELISM = 2;
    private static final String LOOPBACK = "127.0.0.1";

    private final MiniCluster cluster;

    /** What a JVM does with its cluster. */
    public interface Program {
        void run(Cluster cluster) throws Exception;
    }

    private Cluster(MiniCluster cluster) {
        this.cluster = cluster;
    }

    /** Ends the JVM afterwards, whatever threads a connector has left. */
    public static void runAndExit(Program program) {
        runAndExit(PARALLELISM, program);
    }

    public static void runAndExit(int slots, Program program) {
        Configuration resources =
                Configuration.fromMap(
                        Map.of(
                                "rest.bind-address",
                                LOOPBACK,
                                "rest.bind-port",
                                "0",
                                "heartbeat.timeout",
                                "10min",
                                "metrics.reporter.sink.factory.class",
                                SinkMetrics.class.getName(),
                                "taskmanager.memory.managed.size",
                                "512m",
                                "taskmanager.memory.network.min",
                                "128m",
                                "taskmanager.memory.network.max",
                                "128m"));
        try (MiniCluster cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(resources)
                                .setCommonBindAddress(LOOPBACK)
                                .setNumSlotsPerTaskManager(slots)
                                .build())) {
            cluster.start();
            program.run(new Cluster(cluster));
        } catch (Exception e) {
            System.getLogger("cluster").log(System.Logger.Level.ERROR, "A statement failed", e);
            System.exit(1);
        }
        System.exit(0);
    }

    /** The last statement is an INSERT, timed from its planning to the end of its job. */
    public Run run(String mode, List<String> statements) throws Exception {
        return start(mode, PARALLELISM, statements).finish();
    }

    /** Returns the job of the last statement, whose clock has run since its planning. */
    public Job start(String mode, int parallelism, List<String> statements) throws Exception {
        TableEnvironment tables = session(mode, parallelism);
        statements.subList(0, statements.size() - 1).forEach(tables::executeSql);
        return new Job(
                cluster,
                parallelism,
                () ->
                        tables.executeSql(statements.get(statements.size() - 1))
                                .getJobClient()
                                .orElseThrow());
    }

    /** Runs a streaming DataStream job, timed from its definition to its end. */
    public Run run(Consumer<StreamExecutionEnvironment> definition) throws Exception {
        return start(PARALLELISM, definition).finish();
    }

    /** Returns a streaming DataStream job, whose clock has run since its definition. */
    public Job start(int parallelism, Consumer<StreamExecutionEnvironment> definition)
            throws Exception {
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(settings("streaming", parallelism));
        return new Job(
                cluster,
                parallelism,
                () -> {
                    definition.accept(env);
                    return env.executeAsync();
                });
    }

    /** Returns a new session in the runtime mode {@code batch} or {@code streaming}. */
    public TableEnvironment session(String mode) throws Exception {
        return session(mode, PARALLELISM);
    }

    private TableEnvironment session(String mode, int parallelism) throws Exception {
        return TableEnvironment.create(settings(mode, parallelism));
    }

    private Configuration settings(String mode, int parallelism) throws Exception {
        Configuration settings =
                Configuration.fromMap(
                        Map.of(
                                "execution.target", "remote",
                                "rest.address", LOOPBACK,
                                "rest.port",
                                        String.valueOf(cluster.getRestAddress().get().getPort()),
                                "execution.runtime-mode", mode,
                                "parallelism.default", String.valueOf(parallelism),
                                "pipeline.object-reuse", "true",
                                "restart-strategy.type", "none",
                                "table.exec.sink.upsert-materialize", "none",
                                "table.exec.iceberg.infer-source-parallelism", "false",
                                "execution.batch.adaptive.auto-parallelism.enabled", "false"));
        if (mode.equals("streaming")) {
            // Checkpoints come when the source asks for one, and at the end of input.
            settings.setString("execution.checkpointing.interval", "24h");
            settings.setString("execution.checkpointing.min-pause", "0ms");
        }
        return settings;
    }
}
