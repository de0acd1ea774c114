package io.deltaj.flink.maintenance.optimize;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.flink.data.state.StateCodec;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;
import org.apache.flink.util.CloseableIterator;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The job {@code bins -> rewrite -> collect}. Its records are bytes that start with the bin's
 * number; they never reach state, so they carry no version.
 */
final class RewriteJob {
    private static final TypeInformation<byte[]> BYTES =
            PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

    /** One record holds the statistics of a whole cube, and must fit Flink's RPC frame. */
    private static final MemorySize MAX_RESULT = MemorySize.ofMebiBytes(8);

    private RewriteJob() {}

    /** Returns every bin of the plan rewritten and tagged. */
    static List<RewrittenBin> run(
            StreamExecutionEnvironment environment, TableOptions options, OptimizePlan plan)
            throws Exception {
        List<Bin> bins = plan.bins();
        Map<Integer, RewrittenBin> done = new TreeMap<>();
        try (CloseableIterator<byte[]> results = submit(environment, options, plan)) {
            while (results.hasNext()) {
                DataInputDeserializer in = new DataInputDeserializer(results.next());
                int number = in.readInt();
                done.put(number, plan.strategy().tag(RewrittenBin.read(in, bins.get(number))));
            }
        }
        if (done.size() < bins.size()) {
            throw new DeltaException(
                    "The job that optimizes table %s ended early, and nothing was changed. Run it again."
                            .formatted(options.location()));
        }
        return new ArrayList<>(done.values());
    }

    /** In batch mode a failed subtask is run again, and no checkpoint waits for a long rewrite. */
    private static CloseableIterator<byte[]> submit(
            StreamExecutionEnvironment environment, TableOptions options, OptimizePlan plan)
            throws Exception {
        if (!environment.getTransformations().isEmpty()) {
            throw options.invalid(
                    "Optimize runs a job of its own. Give it an environment without operators.");
        }
        Configuration previous = new Configuration();
        previous.set(
                ExecutionOptions.RUNTIME_MODE,
                environment.getConfiguration().get(ExecutionOptions.RUNTIME_MODE));
        previous.set(
                CollectSinkOperatorFactory.MAX_BATCH_SIZE,
                environment.getConfiguration().get(CollectSinkOperatorFactory.MAX_BATCH_SIZE));
        environment.configure(
                new Configuration()
                        .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.BATCH)
                        .set(CollectSinkOperatorFactory.MAX_BATCH_SIZE, MAX_RESULT));
        try {
            int available = environment.getParallelism();
            int bins = plan.bins().size();
            return environment
                    .fromData(encode(plan.bins()), BYTES)
                    .name("Bins")
                    .setParallelism(1)
                    .rebalance()
                    .map(
                            new RewriteFunction(options, plan.files(), plan.order().paths(), bins),
                            BYTES)
                    .name("Rewrite")
                    .setParallelism(Math.min(bins, available > 0 ? available : 1))
                    .executeAndCollect("Optimize " + options.location());
        } finally {
            environment.configure(previous);
        }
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
