package io.deltaj.flink.sink.mode;

import io.deltaj.flink.data.key.HashRange;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.io.network.api.writer.SubtaskStateMapper;
import org.apache.flink.runtime.plugable.SerializationDelegate;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.MathUtils;

import java.io.IOException;
import java.io.Serializable;

/**
 * Sends rows with equal hashes to one writer, in order. Flink's own partitioners do not fit: {@code
 * keyBy} sorts a key's rows in batch mode, and {@code partitionCustom} is refused in any job with
 * unaligned checkpoints.
 */
@Internal
public final class Shuffle {
    private Shuffle() {}

    /** A hash that is the same in every process. Each sending task has its own copy. */
    @FunctionalInterface
    public interface RowHash extends Serializable {
        int of(RowData row);
    }

    private interface Router extends Serializable {
        int writerOf(RowData row, int writers);
    }

    public static DataStream<RowData> byHash(DataStream<RowData> input, RowHash hash) {
        return route(input, (row, writers) -> MathUtils.murmurHash(hash.of(row)) % writers);
    }

    /** Gives each writer its {@link HashRange} of evenly spread hashes. */
    public static DataStream<RowData> byRange(DataStream<RowData> input, RowHash hash) {
        return route(input, (row, writers) -> HashRange.writerOf(hash.of(row), writers));
    }

    private static DataStream<RowData> route(DataStream<RowData> input, Router router) {
        return new DataStream<>(
                input.getExecutionEnvironment(),
                new PartitionTransformation<>(input.getTransformation(), new ByHash(router)));
    }

    private static final class ByHash extends StreamPartitioner<RowData> {
        private static final long serialVersionUID = 1L;

        private final Router router;

        ByHash(Router router) {
            this.router = router;
            // After rescaling, in-flight rows could not be routed again in their order.
            disableUnalignedCheckpoints();
        }

        @Override
        public int selectChannel(SerializationDelegate<StreamRecord<RowData>> record) {
            return router.writerOf(record.getInstance().getValue(), numberOfChannels);
        }

        @Override
        public StreamPartitioner<RowData> copy() {
            try {
                return new ByHash(InstantiationUtil.clone(router));
            } catch (IOException | ClassNotFoundException e) {
                throw new FlinkRuntimeException("A row hash must be serializable.", e);
            }
        }

        @Override
        public SubtaskStateMapper getDownstreamSubtaskStateMapper() {
            return SubtaskStateMapper.FULL;
        }

        @Override
        public boolean isPointwise() {
            return false;
        }

        @Override
        public String toString() {
            return "HASH";
        }
    }
}
