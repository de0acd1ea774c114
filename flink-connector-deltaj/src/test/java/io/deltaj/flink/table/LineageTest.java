package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.deltaj.flink.data.TableLineage;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.storage.Location;
import io.deltaj.testing.FakeS3;
import io.deltaj.testing.TestCluster;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobStatusChangedListener;
import org.apache.flink.core.execution.JobStatusChangedListenerFactory;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageEdge;
import org.apache.flink.streaming.api.lineage.LineageGraph;
import org.apache.flink.streaming.runtime.execution.JobCreatedEvent;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;

/** Flink tells listeners of a job's lineage as a client submits it, so these jobs go over REST. */
class LineageTest {
    private static final BlockingQueue<LineageGraph> HEARD = new LinkedBlockingQueue<>();

    @AutoClose private final FakeS3 s3 = new FakeS3();
    private StreamExecutionEnvironment environment;
    private StreamTableEnvironment tables;

    public static final class Listener implements JobStatusChangedListenerFactory {
        @Override
        public JobStatusChangedListener createListener(Context context) {
            return event -> {
                if (event instanceof JobCreatedEvent created) {
                    HEARD.add(created.lineageGraph());
                }
            };
        }
    }

    private void connect() throws Exception {
        HEARD.clear();
        int port = TestCluster.get().getRestAddress().get().getPort();
        environment =
                new StreamExecutionEnvironment(
                        Configuration.fromMap(
                                Map.of(
                                        "execution.target", "remote",
                                        "rest.address", "127.0.0.1",
                                        "rest.port", String.valueOf(port),
                                        "parallelism.default", "1",
                                        "execution.checkpointing.interval", "1h",
                                        "execution.job-status-changed-listeners",
                                                Listener.class.getName())));
        tables = StreamTableEnvironment.create(environment);
        tables.executeSql(
                s3.options().entrySet().stream()
                        .map(
                                option ->
                                        ", '%s' = '%s'"
                                                .formatted(option.getKey(), option.getValue()))
                        .collect(
                                Collectors.joining(
                                        "",
                                        "CREATE CATALOG lake WITH ('type' = 'deltaj', 'warehouse' = 's3://bucket/w'",
                                        ")")));
        tables.executeSql("USE CATALOG lake");
        tables.executeSql("CREATE TABLE a (id INT)");
        tables.executeSql("CREATE TABLE b (id INT)");
    }

    @AfterEach
    void stop() throws Exception {
        TestCluster.cancelJobs();
    }

    @Test
    void aDataStreamJobNamesBothTablesByStoreAndPath() throws Exception {
        connect();
        DeltaSource source =
                DeltaSource.builder("s3://bucket/w/default.db/a").options(s3.options()).build();
        environment
                .fromSource(source, WatermarkStrategy.noWatermarks(), "a")
                .sinkTo(
                        DeltaSink.builder("s3a://bucket/w/default.db/b", source.getRowType())
                                .options(s3.options())
                                .build());
        environment.executeAsync();

        assertThat(heard())
                .extracting(
                        dataset ->
                                dataset.namespace() + " " + dataset.name() + " " + dataset.facets())
                .containsExactly("s3://bucket w/default.db/a {}", "s3://bucket w/default.db/b {}");
    }

    @Test
    void anSqlJobNamesBothTablesAndShowsTheirPathsButNoSecret() throws Exception {
        connect();
        tables.executeSql("INSERT INTO b SELECT * FROM a");

        List<LineageDataset> datasets = heard();
        assertThat(datasets)
                .extracting(
                        dataset ->
                                dataset.namespace() + " " + dataset.name() + " " + dataset.facets())
                .containsExactly("s3://bucket lake.default.a {}", "s3://bucket lake.default.b {}");
        for (LineageDataset dataset : datasets) {
            // The interface that has this method belongs to the planner.
            var table = (CatalogBaseTable) dataset.getClass().getMethod("table").invoke(dataset);
            assertThat(table.getOptions()).containsOnlyKeys("connector", "path");
            assertThat(table.toString()).doesNotContain("test-secret", "test-key");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "file:/data/t/, file, /data/t",
        "hdfs://nodes:8020/data/t, hdfs://nodes:8020, /data/t",
        "abfs://box@account/data/t, abfss://box@account, data/t",
        "s3n://bucket, s3://bucket, /"
    })
    void otherStoresAreNamedAsOpenLineageDoes(String path, String namespace, String name) {
        assertThat(new TableLineage(Location.parse(path)).datasets())
                .extracting(LineageDataset::namespace, LineageDataset::name)
                .containsExactly(tuple(namespace, name));
    }

    private static List<LineageDataset> heard() throws InterruptedException {
        List<LineageEdge> edges = HEARD.take().relations();
        assertThat(edges).hasSize(1);
        assertThat(edges.get(0).source().boundedness()).isEqualTo(Boundedness.CONTINUOUS_UNBOUNDED);
        return List.of(
                edges.get(0).source().datasets().get(0), edges.get(0).sink().datasets().get(0));
    }
}
