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
import org.apache.flink.util.function.SerializableFunction;

import java.io.IOException;
import java.io.Serializable;
import java.util.function.UnaryOperator;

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

    private interface Router<T> extends Serializable {
        int writerOf(T row, int writers);

        default Router<T> copy() throws IOException, ClassNotFoundException {
            return InstantiationUtil.clone(this);
        }
    }

    private record RecordRouter<T>(Router<RowData> rows, SerializableFunction<T, RowData> toRow)
            implements Router<T> {
        @Override
        public int writerOf(T record, int writers) {
            return rows.writerOf(toRow.apply(record), writers);
        }

        /** Shares the function, whose record class may be hidden from this class's loader. */
        @Override
        public Router<T> copy() throws IOException, ClassNotFoundException {
            return new RecordRouter<>(rows.copy(), toRow);
        }
    }

    public static DataStream<RowData> byHash(DataStream<RowData> input, RowHash hash) {
        return route(input, (row, writers) -> MathUtils.murmurHash(hash.of(row)) % writers);
    }

    /** A number of a record that is not negative, and is the same in every process. */
    @FunctionalInterface
    public interface Code<T> extends Serializable {
        int of(T record);
    }

    /** Sends each record to the writer whose index is its code modulo the number of writers. */
    public static <T> DataStream<T> byCode(DataStream<T> input, Code<T> code) {
        return route(input, (record, writers) -> code.of(record) % writers);
    }

    /** Gives each writer its {@link HashRange} of evenly spread hashes. */
    public static DataStream<RowData> byRange(DataStream<RowData> input, RowHash hash) {
        return route(input, (row, writers) -> HashRange.writerOf(hash.of(row), writers));
    }

    /**
     * Routes records of any type as {@code distribution} would route their rows. The records
     * themselves cross the network, so the job needs no operator that converts them.
     *
     * @param distribution may only choose a partitioning, and never sees a record
     * @param toRow must be thread-safe
     */
    @SuppressWarnings("unchecked")
    public static <T> DataStream<T> ofRecords(
            DataStream<T> records,
            UnaryOperator<DataStream<RowData>> distribution,
            SerializableFunction<T, RowData> toRow) {
        DataStream<RowData> routed = distribution.apply((DataStream<RowData>) records);
        if (!routed.getTransformation().equals(records.getTransformation())
                && routed.getTransformation() instanceof PartitionTransformation<RowData> step
                && step.getPartitioner() instanceof ByHash<RowData> rows) {
            return route(records, new RecordRouter<>(rows.router, toRow));
        }
        return (DataStream<T>) routed;
    }

    private static <T> DataStream<T> route(DataStream<T> input, Router<T> router) {
        return new DataStream<>(
                input.getExecutionEnvironment(),
                new PartitionTransformation<>(input.getTransformation(), new ByHash<>(router)));
    }

    private static final class ByHash<T> extends StreamPartitioner<T> {
        private static final long serialVersionUID = 1L;

        private final Router<T> router;

        ByHash(Router<T> router) {
            this.router = router;
            // After rescaling, in-flight rows could not be routed again in their order.
            disableUnalignedCheckpoints();
        }

        @Override
        public int selectChannel(SerializationDelegate<StreamRecord<T>> record) {
            return router.writerOf(record.getInstance().getValue(), numberOfChannels);
        }

        @Override
        public StreamPartitioner<T> copy() {
            try {
                return new ByHash<>(router.copy());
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
