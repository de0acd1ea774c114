package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.BatchJob;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;

import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A whole vacuum in one task, which answers with its result as JSON. It is safe to run again. */
final class VacuumJob extends RichMapFunction<Long, String> {
    private static final long serialVersionUID = 1L;

    private final TableOptions table;
    private final @Nullable Duration retention;
    private final boolean force;
    private final boolean dryRun;

    VacuumJob(TableOptions table, @Nullable Duration retention, boolean force, boolean dryRun) {
        this.table = table;
        this.retention = retention;
        this.force = force;
        this.dryRun = dryRun;
    }

    VacuumResult run(StreamExecutionEnvironment environment) throws Exception {
        List<String> results =
                BatchJob.run(environment, table, "Vacuum", () -> topology(environment));
        if (results.isEmpty()) {
            throw new DeltaException(
                    "The job that vacuums table %s ended early. Run it again."
                            .formatted(table.location()));
        }
        return decode(JsonFields.parse(results.get(results.size() - 1)));
    }

    private DataStream<String> topology(StreamExecutionEnvironment environment) {
        return environment
                .fromSequence(0, 0)
                .name("Start")
                .setParallelism(1)
                .map(this, Types.STRING)
                .name("Vacuum")
                .forceNonParallel();
    }

    @Override
    public String map(Long trigger) {
        Progress progress = new Progress(table.location().toString());
        progress.register(getRuntimeContext().getMetricGroup().addGroup("deltaj"));
        Vacuum vacuum = new Vacuum(table).force(force).dryRun(dryRun);
        return encode((retention == null ? vacuum : vacuum.retain(retention)).run(progress));
    }

    private static String encode(VacuumResult result) {
        List<?> held =
                result.held().stream()
                        .map(
                                hold ->
                                        Map.of(
                                                "id",
                                                hold.consumerId(),
                                                "count",
                                                hold.files(),
                                                "bytes",
                                                hold.bytes()))
                        .toList();
        return Json.write(
                Map.of(
                        "version",
                        result.version().orElse(-1),
                        "count",
                        result.filesDeleted(),
                        "bytes",
                        result.bytesDeleted(),
                        "files",
                        result.files(),
                        "held",
                        held,
                        "retention",
                        result.retention().toString()));
    }

    private VacuumResult decode(JsonFields result) {
        return new VacuumResult(
                dryRun ? OptionalLong.empty() : OptionalLong.of(result.number("version")),
                result.number("count"),
                result.number("bytes"),
                result.texts("files"),
                result.objects("held").stream()
                        .map(
                                hold ->
                                        new VacuumResult.Held(
                                                hold.text("id"),
                                                hold.number("count"),
                                                hold.number("bytes")))
                        .toList(),
                Duration.parse(result.text("retention")),
                dryRun);
    }
}
