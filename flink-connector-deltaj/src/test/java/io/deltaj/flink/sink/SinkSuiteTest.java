package io.deltaj.flink.sink;

import io.deltaj.testing.SuiteEnvironment;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.testframe.environment.TestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemDataReader;
import org.apache.flink.connector.testframe.external.sink.DataStreamSinkV2ExternalContext;
import org.apache.flink.connector.testframe.external.sink.TestingSinkSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SinkTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.operators.collect.CollectResultIterator;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.io.Serializable;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** Flink's own suite for sinks: plain writing, savepoints, rescaling and metrics. */
@Timeout(120)
class SinkSuiteTest extends SinkTestSuiteBase<SinkSuiteTest.Line> {
    // The sink refuses an unbounded input without checkpointing. The suite sets its own
    // interval, but for one job in which it expects no checkpoint.
    private static final Duration NEVER = Duration.ofDays(100);

    @TempDir static Path folder;

    @TestEnv final TestEnvironment environment = new SuiteEnvironment(() -> folder, NEVER);

    @TestContext
    final ExternalContextFactory<Table> tables =
            name -> new Table(folder.resolve(UUID.randomUUID().toString()));

    @TestSemantics final CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

    /**
     * Reads the source's records as they come, as the suite expects of a job with no checkpoint.
     */
    @Override
    protected CollectResultIterator<Line> addCollectSink(DataStream<Line> stream) {
        CheckpointConfig checkpoints = stream.getExecutionEnvironment().getCheckpointConfig();
        long interval = checkpoints.getCheckpointInterval();
        checkpoints.disableCheckpointing();
        CollectResultIterator<Line> records = super.addCollectSink(stream);
        checkpoints.setCheckpointInterval(interval);
        if (interval == NEVER.toMillis()) {
            // Flink 2.3 takes the first checkpoint after this pause, whatever the interval.
            checkpoints.setMinPauseBetweenCheckpoints(interval);
        }
        return records;
    }

    /** A row of one string. The suite needs records that it can sort and serialize. */
    public static final class Line extends JoinedRowData implements Comparable<Line>, Serializable {
        private static final long serialVersionUID = 1L;
        private final String text;

        Line(String text) {
            this.text = text;
        }

        @Override
        public boolean isNullAt(int position) {
            return false;
        }

        @Override
        public StringData getString(int position) {
            return StringData.fromString(text);
        }

        @Override
        public int getArity() {
            return 1;
        }

        @Override
        public int compareTo(Line other) {
            return text.compareTo(other.text);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Line line && text.equals(line.text);
        }

        @Override
        public int hashCode() {
            return text.hashCode();
        }
    }

    private record Table(Path path) implements DataStreamSinkV2ExternalContext<Line> {
        @Override
        @SuppressWarnings("unchecked")
        public Sink<Line> createSink(TestingSinkSettings settings) {
            Sink<?> sink =
                    DeltaSink.builder(path.toString(), TestTables.rowType("text STRING")).build();
            return (Sink<Line>) sink;
        }

        @Override
        public ExternalSystemDataReader<Line> createSinkDataReader(TestingSinkSettings settings) {
            return new ExternalSystemDataReader<>() {
                private final List<String> polled = new ArrayList<>();

                @Override
                public List<Line> poll(Duration timeout) {
                    List<String> fresh = new ArrayList<>(TestTables.open(path).lines());
                    polled.forEach(fresh::remove);
                    polled.addAll(fresh);
                    return fresh.stream().map(row -> new Line(row.split("\"")[1])).toList();
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public List<Line> generateTestData(TestingSinkSettings settings, long seed) {
            return new ArrayList<>(
                    IntStream.range(0, 40).mapToObj(n -> new Line("line " + n)).toList());
        }

        @Override
        public TypeInformation<Line> getProducedType() {
            return TypeInformation.of(Line.class);
        }

        @Override
        public List<URL> getConnectorJarPaths() {
            return List.of();
        }

        @Override
        public void close() {}
    }
}
