package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.DeltaSyncSink;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.testing.Await;

import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.BasicTypeInfo;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.highavailability.nonha.embedded.HaLeadershipControl;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobResourceRequirements;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Mirrors a random history in a real job with unaligned checkpoints and one finished input, through
 * crashes, rescaling by the adaptive scheduler, and changes of the JobManager's leader. Each seed
 * needs a cluster of its own, so this runs only with {@code -Ddeltaj.seeds}.
 */
@EnabledIfSystemProperty(named = "deltaj.seeds", matches = "\\d+")
@Timeout(100)
class SyncClusterChaosTest extends ShopFixture {
    private static final int EVENTS = 120;
    private static final int CRASHES = 8;
    private static final AtomicInteger READ = new AtomicInteger();
    private static volatile RandomShop shop;

    @ParameterizedTest
    @MethodSource("io.deltaj.flink.sync.commit.SyncChaosTest#seeds")
    void tablesEndEqualToTheirSources(int seed, @TempDir Path checkpoints) throws Exception {
        Random random = new Random(seed * 7919L);
        RandomShop.Rule rule = RandomShop.Rule.values()[seed % 3];
        shop = new RandomShop(random, rule, EVENTS);
        READ.set(0);
        Map<String, String> options =
                Map.of(
                        "warehouse",
                        store.path(warehouse),
                        "sink.on-bad-row",
                        "reject",
                        rule.option,
                        rule.value);
        AtomicInteger crashes = new AtomicInteger();
        store.after(
                call -> {
                    if (!Thread.currentThread().getName().contains("upkeep")
                            && random.nextInt(150) == 0
                            && crashes.incrementAndGet() <= CRASHES) {
                        throw new Crash();
                    }
                });
        boolean adaptive = seed % 2 == 0;

        try (MiniCluster cluster = cluster(adaptive)) {
            cluster.start();
            JobGraph job = job(options, checkpoints);
            JobID id = cluster.submitJob(job).get().getJobID();
            CompletableFuture<JobResult> end = cluster.requestJobResult(id);
            for (int quarter = 1; quarter < 4; quarter++) {
                int due = EVENTS * quarter / 4;
                Await.until("the job has gone on", () -> READ.get() >= due || end.isDone());
                if (adaptive && quarter != 2) {
                    rescale(cluster, job, quarter == 1 ? 4 : 2);
                } else {
                    HaLeadershipControl leaders = cluster.getHaLeadershipControl().orElseThrow();
                    leaders.revokeJobMasterLeadership(id).get();
                    leaders.grantJobMasterLeadership(id).get();
                }
            }
            end.get().toJobExecutionResult(getClass().getClassLoader());
        }

        store.heal();
        assertThat(crashes).hasValueGreaterThanOrEqualTo(CRASHES);
        shop.assertMirroredIn(warehouse, SyncSpec.parse(options, null));
        Await.untilAsserted(
                () ->
                        assertThat(Thread.getAllStackTraces().keySet())
                                .map(Thread::getName)
                                .noneMatch(name -> name.startsWith("deltaj-")));
    }

    private static JobGraph job(Map<String, String> options, Path checkpoints) {
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(
                        Configuration.fromMap(
                                Map.of(
                                        "parallelism.default", "3",
                                        "execution.checkpointing.dir",
                                                checkpoints.toUri().toString(),
                                        "execution.checkpointing.interval", "50 ms",
                                        "execution.checkpointing.unaligned.enabled", "true",
                                        "restart-strategy.type", "fixed-delay",
                                        "restart-strategy.fixed-delay.attempts",
                                                String.valueOf(CRASHES + 3),
                                        "restart-strategy.fixed-delay.delay", "1 ms")));
        env.fromSource(
                        new DataGeneratorSource<>(
                                n -> n,
                                EVENTS,
                                RateLimiterStrategy.perCheckpoint(5),
                                BasicTypeInfo.LONG_TYPE_INFO),
                        WatermarkStrategy.noWatermarks(),
                        "events")
                .setParallelism(1)
                .setMaxParallelism(1)
                .union(env.fromData(-1L))
                .sinkTo(DeltaSyncSink.builder(options, SyncClusterChaosTest::toEvents).build());
        return env.getStreamGraph().getJobGraph();
    }

    private static void toEvents(Long number, Collector<SyncEvent> out) {
        if (number >= 0) {
            READ.set(number.intValue());
            out.collect(shop.events.get(number.intValue()));
        }
    }

    private static void rescale(MiniCluster cluster, JobGraph job, int parallelism)
            throws Exception {
        JobResourceRequirements.Builder wanted = JobResourceRequirements.newBuilder();
        for (JobVertex vertex : job.getVertices()) {
            wanted.setParallelismForJobVertex(
                    vertex.getID(), 1, vertex.getParallelism() == 1 ? 1 : parallelism);
        }
        cluster.updateJobResourceRequirements(job.getJobID(), wanted.build()).get();
        Await.untilAsserted(
                () ->
                        assertThat(
                                        cluster.getExecutionGraph(job.getJobID())
                                                .get()
                                                .getAllVertices()
                                                .values())
                                .anyMatch(
                                        vertex ->
                                                vertex.getName().contains("Committer")
                                                        && vertex.getParallelism() == parallelism));
    }

    private static MiniCluster cluster(boolean adaptive) {
        return new MiniCluster(
                new MiniClusterConfiguration.Builder()
                        .setConfiguration(
                                Configuration.fromMap(
                                        Map.of(
                                                "rest.bind-address", "127.0.0.1",
                                                "rest.bind-port", "0",
                                                "jobmanager.scheduler",
                                                        adaptive ? "adaptive" : "default",
                                                "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling",
                                                        "0 s",
                                                "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout",
                                                        "0 s")))
                        .setCommonBindAddress("127.0.0.1")
                        .setNumSlotsPerTaskManager(4)
                        .setHaServices(MiniCluster.HaServices.WITH_LEADERSHIP_CONTROL)
                        .build());
    }
}
