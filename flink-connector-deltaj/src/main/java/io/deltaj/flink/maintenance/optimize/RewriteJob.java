package io.deltaj.flink.maintenance.optimize;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.BatchJob;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The job {@code bins -> rewrite -> collect}. Its records are bytes that start with the bin's
 * number; they are never checkpointed, so the format has no version.
 */
final class RewriteJob {
    private static final TypeInformation<byte[]> BYTES =
            PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

    private RewriteJob() {}

    /** Returns every bin of the plan rewritten and tagged. */
    static List<RewrittenBin> run(
            StreamExecutionEnvironment environment, TableOptions options, OptimizePlan plan)
            throws Exception {
        List<Bin> bins = plan.bins();
        Map<Integer, RewrittenBin> done = new TreeMap<>();
        for (byte[] result :
                BatchJob.run(
                        environment,
                        options.table(),
                        "Optimize",
                        () -> topology(environment, options, plan))) {
            DataInputDeserializer in = new DataInputDeserializer(result);
            int number = in.readInt();
            done.put(number, plan.strategy().tag(RewrittenBin.read(in, bins.get(number))));
        }
        if (done.size() < bins.size()) {
            throw TableError.cannot(
                            "optimize",
                            options.table(),
                            "the job ended early, and nothing was changed")
                    .remedy("Run it again");
        }
        return new ArrayList<>(done.values());
    }

    private static DataStream<byte[]> topology(
            StreamExecutionEnvironment environment, TableOptions options, OptimizePlan plan)
            throws IOException {
        int bins = plan.bins().size();
        return environment
                .fromData(encode(plan.bins()), BYTES)
                .name("Bins")
                .setParallelism(1)
                .rebalance()
                .map(new RewriteFunction(options, plan.files(), plan.order().paths(), bins), BYTES)
                .name("Rewrite")
                .setParallelism(Math.max(1, Math.min(bins, environment.getParallelism())));
    }

    private static List<byte[]> encode(List<Bin> bins) throws IOException {
        List<byte[]> records = new ArrayList<>();
        for (Bin bin : bins) {
            DataOutputSerializer out = new DataOutputSerializer(1024);
            out.writeInt(records.size());
            StateCodec.writeActions(out, bin.files());
            records.add(out.getCopyOfBuffer());
        }
        return records;
    }
}
