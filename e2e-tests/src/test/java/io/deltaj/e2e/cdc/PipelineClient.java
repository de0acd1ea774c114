package io.deltaj.e2e.cdc;

import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Submits a pipeline as {@code flink-cdc.sh} does: from one flat class path, sending the jars of
 * Flink CDC, of the source and of the sink's factory with the job.
 */
public final class PipelineClient {
    private PipelineClient() {}

    /** Takes the jars of Flink CDC and the source, then the sink's options as {@code key=value}. */
    public static void main(String[] args) throws Exception {
        List<String> jars = new ArrayList<>();
        Stream.of(args[0].split(File.pathSeparator))
                .forEach(jar -> jars.add(Path.of(jar).toUri().toString()));
        jars.add(
                PipelinePlan.factory()
                        .getClass()
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toString());
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(
                        GlobalConfiguration.loadConfiguration()
                                .set(PipelineOptions.JARS, jars)
                                .set(DeploymentOptions.ATTACHED, true));
        env.enableCheckpointing(200);
        PipelinePlan plan = new PipelinePlan("");
        Stream.of(args)
                .skip(1)
                .map(option -> option.split("=", 2))
                .forEach(pair -> plan.sink.put(pair[0], pair[1]));
        plan.addTo(
                ReplayedLogs.in(
                        env,
                        () ->
                                List.of(
                                        new TableLog("shop.orders", TableLog.text("a"))
                                                .insert(1, "x")
                                                .rename(Map.of("a", "b"))
                                                .insert(2, "y")
                                                .events,
                                        new TableLog("shop.orders_tmp").insert(1).events)));
        env.execute();
        System.exit(0);
    }
}
