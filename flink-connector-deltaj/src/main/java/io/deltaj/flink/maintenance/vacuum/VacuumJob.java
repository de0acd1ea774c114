package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.BatchJob;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.options.TableRef;

import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/** Runs a whole vacuum in one task, and sends the result to the client. It is idempotent. */
final class VacuumJob extends RichMapFunction<Long, byte[]> {
    private static final long serialVersionUID = 1L;

    private final TableRef table;
    private final @Nullable Duration retention;
    private final boolean force;
    private final boolean dryRun;

    VacuumJob(TableRef table, @Nullable Duration retention, boolean force, boolean dryRun) {
        this.table = table;
        this.retention = retention;
        this.force = force;
        this.dryRun = dryRun;
    }

    VacuumResult run(StreamExecutionEnvironment environment) throws Exception {
        List<byte[]> results =
                BatchJob.run(environment, table, "Vacuum", () -> topology(environment));
        if (results.isEmpty()) {
            throw TableError.cannot("vacuum", table, "the job ended early").remedy("Run it again");
        }
        return decode(new DataInputDeserializer(results.get(results.size() - 1)));
    }

    private DataStream<byte[]> topology(StreamExecutionEnvironment environment) {
        return environment
                .fromSequence(0, 0)
                .name("Start")
                .setParallelism(1)
                .map(this, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO)
                .name("Vacuum")
                .forceNonParallel();
    }

    @Override
    public byte[] map(Long trigger) throws IOException {
        VacuumProgress progress = new VacuumProgress(table.toString());
        progress.register(getRuntimeContext().getMetricGroup().addGroup("deltaj"));
        Vacuum vacuum = new Vacuum(table).force(force).dryRun(dryRun);
        return encode((retention == null ? vacuum : vacuum.retain(retention)).run(progress));
    }

    private static byte[] encode(VacuumResult result) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        if (!result.dryRun()) {
            out.writeLong(result.version().orElseThrow());
        }
        out.writeLong(result.filesDeleted());
        out.writeLong(result.bytesDeleted());
        StateCodec.writeList(out, result.files(), StateCodec::writeString);
        StateCodec.writeList(
                out,
                result.held(),
                (target, held) -> {
                    StateCodec.writeString(target, held.consumerId());
                    target.writeLong(held.files());
                    target.writeLong(held.bytes());
                });
        StateCodec.writeString(out, result.retention().toString());
        return out.getCopyOfBuffer();
    }

    private VacuumResult decode(DataInput in) throws IOException {
        return new VacuumResult(
                dryRun ? OptionalLong.empty() : OptionalLong.of(in.readLong()),
                in.readLong(),
                in.readLong(),
                StateCodec.readList(in, StateCodec::readString),
                StateCodec.readList(
                        in,
                        held ->
                                new VacuumResult.Held(
                                        StateCodec.readString(held),
                                        held.readLong(),
                                        held.readLong())),
                Duration.parse(StateCodec.readString(in)),
                dryRun);
    }
}
