package io.deltaj.flink.sink.upsert.writer;

import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.RoutingHash;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.mode.Backlog;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.UpsertMode;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;
import io.deltaj.flink.sink.writer.TableFlusher;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** The first of two writers leaves a mark, or restarts and finds one. */
class SlowFillMarkTest extends SinkFixture {
    private static final RowType TYPE = TestTables.rowType(People.COLUMNS);
    private static final PrimaryKey KEY = new PrimaryKey(List.of("id"));

    private Path mark;

    @BeforeEach
    void leaveMark() throws IOException {
        People.create(path)
                .append(IntStream.range(0, 20).mapToObj(id -> Row.of(id, "oslo", 1)).toList());
        mark = path.resolve("_deltaj/upsert/filling-v1-0");
        Files.createDirectories(mark.getParent());
        Files.createFile(mark);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itReadsAllKeysThatItCanGetBeforeItsFirstBarrier(boolean shuffled) throws IOException {
        RoutingHash hash = KEY.routingHash(TYPE);
        try (TableFlusher writer = restart(shuffled, true)) {
            assertThat(mark).doesNotExist();
            store.takeCalls();

            for (int id = 0; id < 20; id++) {
                RowData row = put(id, "rome", 2);
                if (!shuffled || HashRange.writerOf(hash.of(row), 2) == 0) {
                    writer.write(row);
                }
            }

            assertThat(writer.flush(false)).isPresent();
            assertThat(store.takeCalls()).noneMatch(call -> call.is(Op.OPEN, "city=oslo"));
        }
    }

    @Test
    void aJobWithoutCheckpointsLeavesTheMarkToTheStreamBesideIt() throws IOException {
        restart(true, false).close();

        assertThat(mark).exists();
        assertThat(store.takeCalls()).noneMatch(call -> call.is(Op.OPEN, "city=oslo"));
    }

    @ParameterizedTest
    @CsvSource({"1, false", "6, true"})
    void aWriterHasTheMarkFromWhenItsFillIsSlowUntilItsFlushEnds(int secondsPerFile, boolean slow)
            throws IOException {
        Files.delete(mark);
        table.append(Row.of(20, "oslo", 1));
        AtomicLong clock = new AtomicLong();
        List<Boolean> markedAtOpen = new ArrayList<>();
        store.before(
                call -> {
                    if (call.is(Op.OPEN, "city=oslo")) {
                        markedAtOpen.add(Files.exists(mark));
                        clock.addAndGet(SECONDS.toNanos(secondsPerFile));
                    }
                });
        WriterContext context = context();
        InputKeys keys = new InputKeys(context, KEY);

        try (RowFinder finder = new RowFinder(context, KEY, keys.hashed(), clock::get);
                KeyedWriter writer =
                        new ReplacingWriter(context, keys, finder, new LocatedDeletes())) {
            writer.write(put(0, "rome", 2), Effect.PUT);
            writer.write(put(20, "rome", 2), Effect.PUT);
            writer.flush(false);
        }

        assertThat(markedAtOpen).startsWith(false).endsWith(slow);
        assertThat(mark).doesNotExist();
    }

    private WriterContext context() {
        SinkSpec spec = spec(true);
        DeltaLog log = spec.table().open();
        Snapshot now = log.update();
        return new WriterContext(
                spec,
                log,
                now.getMetadata(),
                now.getProtocol(),
                TYPE,
                WriterResources.standalone(),
                new Subtask(0, 2, true, false),
                now,
                Backlog.NONE,
                (row, cause) -> {
                    throw cause;
                });
    }

    private TableFlusher restart(boolean shuffled, boolean checkpointed) throws IOException {
        return new TableFlusher(
                spec(shuffled),
                TYPE,
                WriterResources.standalone(),
                new Subtask(0, 2, checkpointed, true));
    }

    private SinkSpec spec(boolean shuffled) {
        TableRef ref = TableRef.at(store.path(path));
        return new SinkSpec(
                TableOptions.of(ref, Map.of("sink.auto-compact", "false")),
                TYPE,
                List.of(),
                List.of(),
                Map.of(),
                SinkSpec.Creation.IF_MISSING,
                null,
                new UpsertMode(
                        ref,
                        TYPE,
                        KEY,
                        ChangeRules.of(TableOptions.of(ref, Map.of()), TYPE, List.of(), KEY),
                        List.of(),
                        shuffled),
                null);
    }
}
