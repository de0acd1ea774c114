package io.deltaj.benchmark.growth;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.OptimisticTransaction;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.upkeep.CheckpointTask;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/** Logs with default properties that end in a checkpoint and a checksum, and name absent files. */
final class SyntheticLog {
    /** File {@code n} holds the ids from {@code n} times this on. */
    static final long ROWS_PER_FILE = 1000;

    private static final StructType SCHEMA =
            StructType.of()
                    .add("id", PrimitiveType.LONG)
                    .add("city", PrimitiveType.STRING)
                    .add("amount", PrimitiveType.LONG);

    private SyntheticLog() {}

    static Path write(Path table, long commits, long filesPerCommit) throws IOException {
        DeltaLog log = DeltaLog.forTable(table.toString());
        OptimisticTransaction create = log.startTransaction();
        create.updateMetadata(Metadata.of(SCHEMA, List.of(), Map.of()));
        create.commit(List.of(), Operation.of("CREATE TABLE"));
        log.awaitMaintenance();
        for (long version = 1, file = 0; version <= commits; version++) {
            String name = String.format(Locale.ROOT, "_delta_log/%020d.json", version);
            try (Writer commit = Files.newBufferedWriter(table.resolve(name))) {
                while (file < version * filesPerCommit) {
                    commit.write(ActionJson.toJson(file(file++)) + "\n");
                }
            }
        }
        log.update();
        log.afterCommit(commits);
        log.awaitMaintenance();
        if (commits % 10 != 0) {
            CheckpointTask.write(log.update().state(), Instant.now());
        }
        return table;
    }

    static AddFile file(long number) {
        long first = number * ROWS_PER_FILE;
        String stats =
                "{'numRecords':"
                        + ROWS_PER_FILE
                        + ",'minValues':{'id':"
                        + first
                        + ",'city':'Aachen','amount':"
                        + number % 97
                        + "},'maxValues':{'id':"
                        + (first + ROWS_PER_FILE - 1)
                        + ",'city':'Zwolle','amount':"
                        + (9000 + number % 991)
                        + "},'nullCount':{'id':0,'city':0,'amount':0}}";
        return AddFile.of(
                        "part-" + UUID.randomUUID() + ".snappy.parquet", Map.of(), 1 << 20, number)
                .withStats(stats.replace('\'', '"'));
    }
}
