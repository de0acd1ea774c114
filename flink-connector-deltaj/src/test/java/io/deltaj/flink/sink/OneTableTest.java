package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.commit.TableAggregator;
import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.writer.TableFlusher;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Drives the classes that work on one table by hand, without any Flink operator. */
class OneTableTest extends SinkFixture {
    private final WriterResources resources = WriterResources.standalone();
    private final List<TableCommitter.Report> reports = new ArrayList<>();

    @Test
    void restoredCommittableIsCommittedOnceAndTheNextFollowsIt() throws Exception {
        SinkSpec spec = plan(PrimaryKey.NONE);
        TableAggregator aggregator = new TableAggregator(spec, true, "first", -1);
        try (TableFlusher writer =
                        new TableFlusher(spec, CALLS, resources, new Subtask(0, 1, true, false));
                TableCommitter committer = new TableCommitter(spec, resources, reports::add)) {
            aggregator.add(flush(writer, calls(1, 2)));
            Committable first = aggregator.atBarrier(1).orElseThrow();
            assertThat(committer.commit(first, false)).isTrue();

            TableAggregator restored = new TableAggregator(spec, true, "second", -1);
            restored.restore(aggregator.state());
            assertThat(committer.commit(first, true)).isFalse();
            assertThat(writer.flush(false)).isEmpty();
            assertThat(restored.atBarrier(2)).isEmpty();

            restored.add(flush(writer, calls(3)));
            Committable second = restored.atBarrier(3).orElseThrow();
            assertThat(second.appId()).isEqualTo("first");
            assertThat(committer.commit(second, false)).isTrue();
        }

        assertThat(ids()).containsExactlyInAnyOrder(1, 2, 3);
        assertThat(reports).extracting(report -> report.written().rows()).containsExactly(2L, 1L);
    }

    @Test
    void upsertWriterGoesOnUnderAChangedLayout() throws Exception {
        SinkSpec spec = plan(new PrimaryKey(List.of("id")));
        try (TableFlusher writer =
                new TableFlusher(spec, CALLS, resources, new Subtask(0, 1, true, false))) {
            flush(writer, calls(1));
            Metadata metadata = table.snapshot().getMetadata();
            table.commit(
                    "ADD CONSTRAINT",
                    List.of(metadata.withProperty("delta.constraints.small", "id < 5")));

            assertThat(flush(writer, calls(2)).layout().metadata())
                    .isEqualTo(table.snapshot().getMetadata());
            assertThatThrownBy(() -> flush(writer, calls(7))).hasMessageContaining("id < 5");
        }
    }

    @Test
    void committerThatFailsToOpenClosesItsMode() throws Exception {
        new TableFlusher(plan(PrimaryKey.NONE), CALLS, resources, new Subtask(0, 1, true, false))
                .close();
        LogBreakingMode mode = new LogBreakingMode();
        SinkSpec spec = plan(PrimaryKey.NONE, mode);

        assertThatThrownBy(() -> new TableCommitter(spec, resources, reports::add))
                .hasMessageContaining("00000000000000000001.json");
        assertThat(mode.closed).isTrue();
    }

    /** Makes the log unreadable while its committer opens. */
    private static final class LogBreakingMode implements WriteMode, ModeCommitter {
        private static final long serialVersionUID = 1L;

        private boolean closed;

        @Override
        public String name() {
            return "breaking";
        }

        @Override
        public ModeWriter createWriter(WriterContext context) {
            throw new UnsupportedOperationException();
        }

        @Override
        public ModeCommitter createCommitter(CommitterContext context) throws IOException {
            DeltaLog log = context.log();
            log.storage()
                    .put(
                            log.root().child("_delta_log/00000000000000000001.json"),
                            "{\"metaData\":{".getBytes(UTF_8));
            return this;
        }

        @Override
        public CommitContent prepare(CommitAttempt attempt) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    private SinkSpec plan(PrimaryKey key) {
        return plan(key, null);
    }

    private SinkSpec plan(PrimaryKey key, WriteMode mode) {
        TableOptions options = TableOptions.of(TableRef.at(store.path(path)), Map.of());
        return new SinkPlanner(
                        options,
                        CALLS,
                        List.of(),
                        List.of(),
                        Map.of(),
                        key,
                        false,
                        SinkSpec.Creation.IF_MISSING,
                        null,
                        mode,
                        null)
                .plan();
    }

    private static Flush flush(TableFlusher writer, RowData... rows) throws IOException {
        for (RowData row : rows) {
            writer.write(row);
        }
        return writer.flush(false).orElseThrow();
    }
}
