package example;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.source.DeltaSource;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;
import java.util.Map;

/** Writes the numbers up to 100 to a table, and reads their sum back. */
public final class Numbers {
    public static void main(String[] args) throws Exception {
        Configuration local = Configuration.fromMap(Map.of("rest.bind-address", "127.0.0.1"));
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment(local);
        RowType type = new RowType(List.of(new RowType.RowField("n", new BigIntType())));
        env.fromSequence(1, 100)
                .map(n -> (RowData) GenericRowData.of(n), InternalTypeInfo.of(type))
                .sinkTo(DeltaSink.builder("numbers", type).build());
        env.execute();

        DeltaSource source = DeltaSource.builder("numbers").bounded(true).build();
        List<RowData> rows =
                env.fromSource(source, WatermarkStrategy.noWatermarks(), "numbers")
                        .executeAndCollect(1000);
        System.out.println("Sum " + rows.stream().mapToLong(row -> row.getLong(0)).sum());
    }
}
