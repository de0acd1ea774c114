package io.deltaj.flink.sink.upsert.writer;

import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.RoutingHash;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.upsert.UpsertMode;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.writer.TableFlusher;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The first of two writers restarts, and finds a mark. */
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

    private TableFlusher restart(boolean shuffled, boolean checkpointed) throws IOException {
        TableRef ref = TableRef.at(store.path(path));
        SinkSpec spec =
                new SinkSpec(
                        TableOptions.of(ref, Map.of("sink.auto-compact", "false")),
                        TYPE,
                        List.of(),
                        List.of(),
                        Map.of(),
                        SinkSpec.Creation.IF_MISSING,
                        null,
                        new UpsertMode(ref, TYPE, KEY, ChangeRules.NONE, List.of(), shuffled),
                        null);
        return new TableFlusher(
                spec, TYPE, WriterResources.standalone(), new Subtask(0, 2, checkpointed, true));
    }
}
