package io.deltaj.flink.sync.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.cdc.common.configuration.Configuration;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.factories.FactoryHelper;
import org.apache.flink.cdc.common.sink.DataSink;
import org.junit.jupiter.api.Test;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

class DeltaPipelineFactoryTest {
    @Test
    void refusesOptionsByName() {
        assertThatThrownBy(() -> create(Map.of("sink.parallelism", "2"), Map.of()))
                .hasMessageContaining("'parallelism' under 'pipeline'");
        assertThatThrownBy(() -> create(Map.of("sync.table_name", "t"), Map.of()))
                .hasMessageContaining("Did you mean 'sync.table-name'?");
        assertThatThrownBy(() -> create(Map.of(), Map.of("local-time-zone", "Paris")))
                .hasMessageContaining("'Paris' is not a time zone");
    }

    @Test
    void tablesThatATemplateMergesHaveOneWriter() {
        var hashes =
                create(Map.of("sync.table-name", "all.{table}"), Map.of())
                        .getDataChangeEventHashFunctionProvider(4);

        assertThat(
                        Stream.of("a.t", "b.T", "db.c.t", "t", "a.other")
                                .map(TableId::parse)
                                .map(id -> hashes.getHashFunction(id, null).hashcode(null))
                                .distinct())
                .hasSize(2)
                .allMatch(hash -> hash >= 0);
    }

    @Test
    void printsNoSecret() {
        DataSink sink = create(Map.of("s3.access-key", "me", "s3.secret-key", "hush"), Map.of());

        assertThat(
                        List.of(
                                        sink,
                                        sink.getMetadataApplier(),
                                        sink.getDataChangeEventHashFunctionProvider(1))
                                .toString())
                .doesNotContain("hush");
    }

    private static DataSink create(Map<String, String> sink, Map<String, String> pipeline) {
        Map<String, String> options = new HashMap<>(sink);
        options.put("warehouse", "/lake");
        return new DeltaPipelineFactory()
                .createDataSink(
                        new FactoryHelper.DefaultContext(
                                Configuration.fromMap(options),
                                Configuration.fromMap(pipeline),
                                null));
    }
}
