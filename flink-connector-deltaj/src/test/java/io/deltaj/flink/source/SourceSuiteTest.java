package io.deltaj.flink.source;

import io.deltaj.testing.SuiteEnvironment;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.testframe.environment.ClusterControllable;
import org.apache.flink.connector.testframe.environment.TestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemSplitDataWriter;
import org.apache.flink.connector.testframe.external.source.DataStreamSourceExternalContext;
import org.apache.flink.connector.testframe.external.source.TestingSourceSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SourceTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** Flink's own suite for sources: splits, idle readers, savepoints, rescaling and metrics. */
@Timeout(45)
class SourceSuiteTest extends SourceTestSuiteBase<RowData> {
    @TempDir static Path folder;

    @TestEnv
    final TestEnvironment environment = new SuiteEnvironment(() -> folder, Duration.ofMillis(100));

    @TestContext
    final ExternalContextFactory<Files> tables =
            name -> new Files(Fixtures.ids(folder.resolve(UUID.randomUUID().toString())), name);

    @TestSemantics final CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

    /** Not a test here: the cluster is shared, and the end-to-end tests kill real TaskManagers. */
    @Override
    public void testTaskManagerFailure(
            TestEnvironment cluster,
            DataStreamSourceExternalContext<RowData> table,
            ClusterControllable controller,
            CheckpointingMode mode) {}

    /** A split of the suite is a file, and a commit. */
    private record Files(Table table, String test)
            implements DataStreamSourceExternalContext<RowData> {
        @Override
        public Source<RowData, ?, ?> createSource(TestingSourceSettings settings) {
            DeltaSourceBuilder builder = Fixtures.source(table).pollInterval(Duration.ofMillis(20));
            // The suite makes a bounded source before the data, so it has to name the last commit.
            if (settings.getBoundedness() == Boundedness.BOUNDED) {
                builder.endVersion(test.contains("single") ? 1 : 4);
            }
            return builder.build();
        }

        @Override
        public ExternalSystemSplitDataWriter<RowData> createSourceSplitDataWriter(
                TestingSourceSettings settings) {
            return new ExternalSystemSplitDataWriter<>() {
                @Override
                public void writeRecords(List<RowData> rows) {
                    table.commit("WRITE", table.write(table.writePlan(table.rowType()), rows));
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public List<RowData> generateTestData(
                TestingSourceSettings settings, int split, long seed) {
            RowDataSerializer serializer = new RowDataSerializer(table.rowType());
            return new Random(seed)
                    .longs(20)
                    .<RowData>mapToObj(id -> serializer.toBinaryRow(GenericRowData.of(id)).copy())
                    .toList();
        }

        @Override
        public TypeInformation<RowData> getProducedType() {
            return InternalTypeInfo.of(table.rowType());
        }

        @Override
        public List<URL> getConnectorJarPaths() {
            return List.of();
        }

        @Override
        public void close() {
            table.log().awaitMaintenance();
        }
    }
}
