package io.deltaj.flink.sink.upsert.model;

import static io.deltaj.flink.sink.People.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.sink.LogFollower;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.Rejections;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Follows a random log that leaves unchanged values out, changes keys and repeats itself, while
 * flushes pile up and others rewrite the table. The table must equal the source after each commit.
 */
class KeptValuesModelTest extends SinkFixture {
    private static final int KEYS = 6;

    private final Map<Integer, Row> source = new HashMap<>();

    /** The changes that the writer has seen since it started, any tail of which may come again. */
    private final List<Change> sent = new ArrayList<>();

    private Random random;
    private LogFollower log;
    private int offset;

    /** Whether the writer may have left a changed key's values to the committer. */
    private boolean doubted;

    /** Whether such a change may have come again. Its values are then lost, and it is refused. */
    private boolean mayRefuse;

    private record Change(long offset, RowData row, String... unchanged) {}

    static IntStream seeds() {
        return Play.seeds(3);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTableEqualsItsSource(int seed) throws Exception {
        random = new Random(seed * 7919L);
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        properties.put(People.CHANGE_FEED, "true");
        properties.put("delta.columnMapping.mode", List.of("none", "name", "id").get(seed % 3));
        String[] partitions = seed % 2 == 0 ? new String[] {"city"} : new String[0];
        TestTables.create(path, People.COLUMNS, properties, partitions);
        try (LogFollower follower = new LogFollower(path, People.COLUMNS)) {
            log = follower;
            for (int step = 0; step < 30; step++) {
                for (int count = random.nextInt(5); count > 0; count--) {
                    changeSource();
                }
                interfere(step);
            }
            checkpoint();
        } catch (BadRowException refusal) {
            if (!mayRefuse) {
                throw refusal;
            }
            assertThat(refusal).hasMessageContaining("has no row to keep it from");
        }
    }

    private void checkpoint() throws IOException {
        log.checkpoint();
        assertThat(table.rows()).containsExactlyInAnyOrderElementsOf(source.values());
        mayRefuse = false;
    }

    private void changeSource() throws IOException {
        offset++;
        int key = random.nextInt(KEYS);
        int other = random.nextInt(KEYS);
        Row old = source.remove(key);
        String city = random.nextInt(5) == 0 ? null : "city" + offset;
        if (old == null || random.nextInt(5) == 0) {
            source.put(key, Row.of(key, city, offset));
            send(change(old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, key, city, offset));
        } else if (random.nextInt(6) == 0) {
            send(People.delete(key));
        } else if (other == key || source.containsKey(other)) {
            source.put(key, Row.of(key, old.getField(1), offset));
            send(change(RowKind.UPDATE_AFTER, key, null, offset), "city");
        } else {
            source.put(other, Row.of(other, old.getField(1), offset));
            send(People.delete(key));
            if (!doubted && random.nextInt(3) == 0) {
                log.barrier();
            }
            send(change(RowKind.INSERT, other, null, offset), "city");
        }
    }

    private void send(RowData row, String... unchanged) throws IOException {
        sent.add(new Change(offset, row, unchanged));
        log.write(offset, row, unchanged);
    }

    private void interfere(int step) throws Exception {
        int choice = random.nextInt(12);
        doubted |= choice >= 6 && choice <= 8;
        switch (choice) {
            case 0, 1 -> log.flush();
            case 2, 3 -> log.barrier();
            case 4 -> log.commit();
            case 5 -> {
                log.restart();
                sent.clear();
                doubted = false;
            }
            case 6 -> Rejections.constrain(path, "c" + step, "v <> -" + step);
            case 7 -> {
                if (!table.files().isEmpty()) {
                    OtherEngine.optimize(table, table.files());
                }
            }
            case 8 -> log.flush().dropCaches();
            case 9 -> repeatTail();
            default -> checkpoint();
        }
    }

    private void repeatTail() throws IOException {
        mayRefuse |= doubted;
        for (Change change : sent.subList(random.nextInt(sent.size() + 1), sent.size())) {
            log.write(change.offset(), change.row(), change.unchanged());
        }
    }
}
