package io.deltaj.e2e.sync;

import io.deltaj.e2e.harness.Debezium;
import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Kafka;
import io.deltaj.e2e.harness.MySql;
import io.deltaj.e2e.harness.Postgres;
import io.deltaj.e2e.harness.Spark;

import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.function.SupplierWithException;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The processes between a database and Spark. They start together, and each getter waits. */
final class Servers implements AutoCloseable {
    private final List<CompletableFuture<? extends AutoCloseable>> all = new ArrayList<>();
    private final CompletableFuture<Postgres> postgres;
    private final CompletableFuture<MySql> mysql;
    private final CompletableFuture<Kafka> kafka;
    private final CompletableFuture<Debezium> debezium;
    private final CompletableFuture<FlinkProcesses> flink;

    Servers(Path folder) {
        kafka = start(() -> new Kafka(folder));
        debezium = start(() -> new Debezium(folder, kafka()));
        postgres = start(Postgres::new);
        mysql = start(() -> new MySql(folder));
        flink =
                start(
                        () ->
                                new FlinkProcesses(
                                        folder,
                                        Deployment.chosen(),
                                        Map.of(
                                                "heartbeat.rpc-failure-threshold",
                                                "1",
                                                "web.refresh-interval",
                                                "200 ms",
                                                "rest.cache.checkpoint-statistics.timeout",
                                                "1 ms"),
                                        Path.of("target/jars/kafka")));
        inBackground(() -> Spark.sql("SELECT 1"));
    }

    static <T> CompletableFuture<T> inBackground(SupplierWithException<T, ?> work) {
        return FutureUtils.supplyAsync(work, task -> new Thread(task).start());
    }

    private <T extends AutoCloseable> CompletableFuture<T> start(
            SupplierWithException<T, ?> server) {
        CompletableFuture<T> started = inBackground(server);
        all.add(started);
        return started;
    }

    Postgres postgres() {
        return postgres.join();
    }

    MySql mysql() {
        return mysql.join();
    }

    Kafka kafka() {
        return kafka.join();
    }

    Debezium debezium() {
        return debezium.join();
    }

    FlinkProcesses flink() {
        return flink.join();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(
                all.stream().<AutoCloseable>map(server -> () -> server.join().close()).toList());
    }
}
