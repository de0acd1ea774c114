package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.log.Snapshot;
import io.deltaj.testing.KeyedFeed;
import io.deltaj.testing.SyncDriver;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Random rows and DDL, under late commits, evictions and restores, against a plain map. */
class MirrorModelTest {
    private static final int SEEDS = 1;
    private static final int ACTIONS = 60;

    @TempDir Path folder;

    @ParameterizedTest
    @CsvSource({
        "false,replace",
        "true,replace",
        "false,partial",
        "true,partial",
        "false,first",
        "true,first"
    })
    void mirrorEqualsItsModel(boolean ordered, String merge) throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (Mirrors sink =
                    new Mirrors(
                            folder.resolve("seed" + seed),
                            "sink.merge",
                            merge,
                            "sink.order-by",
                            ordered ? "ts" : "",
                            "delta.enableChangeDataFeed",
                            "true")) {
                Random random = new Random(31L * seed + (ordered + merge).hashCode());
                run(sink, new SourceModel(random, ordered, merge), random);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private static void run(Mirrors sink, SourceModel source, Random random) throws IOException {
        SyncDriver.Checkpoint last = sink.apply(source.create()).barrier();
        List<SyncEvent> sinceBarrier = new ArrayList<>();
        for (int i = 0; i < ACTIONS; i++) {
            int choice = random.nextInt(100);
            if (choice < 72) {
                List<SyncEvent> events =
                        choice < 62 ? List.of(source.changeRow()) : source.changeDefinition();
                sinceBarrier.addAll(events);
                sink.apply(events.toArray(SyncEvent[]::new));
            } else if (choice < 88) {
                last = sink.barrier();
                sinceBarrier.clear();
                if (choice < 76) {
                    sink.driver.complete();
                    check(sink.orders(), source);
                } else if (choice < 82) {
                    sink.evictSettled();
                } else if (choice < 84) {
                    sink.mirrorOf(ORDERS).dropCaches();
                }
            } else if (choice < 93) {
                sink.driver.complete();
            } else if (choice < 97) {
                sink.mirrorOf(ORDERS).closeFiles();
            } else {
                sink.restore(last);
                sink.apply(sinceBarrier.toArray(SyncEvent[]::new));
            }
        }
        check(sink.commit().orders(), source);
    }

    private static void check(Table table, SourceModel source) {
        List<String> names = table.rowType().getFieldNames();
        assertThat(names).containsExactlyInAnyOrderElementsOf(source.columns());
        assertThat(table.rows().stream().map(row -> valuesOf(row, names)))
                .containsExactlyInAnyOrderElementsOf(source.rows());

        Snapshot latest = table.snapshot();
        long defined = latest.getVersion();
        while (defined > 0
                && table.log()
                        .getSnapshotForVersionAsOf(defined - 1)
                        .getSchema()
                        .equals(latest.getSchema())) {
            defined--;
        }
        KeyedFeed.assertNet(table, defined + 1);
    }

    private static Map<String, Long> valuesOf(Row row, List<String> names) {
        Map<String, Long> values = new HashMap<>();
        for (int i = 0; i < names.size(); i++) {
            if (row.getField(i) instanceof Number value) {
                values.put(names.get(i), value.longValue());
            }
        }
        return values;
    }
}
