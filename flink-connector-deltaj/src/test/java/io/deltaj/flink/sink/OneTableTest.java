package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.commit.TableAggregator;
import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.writer.TableFlusher;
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
        try (TableFlusher writer = new TableFlusher(spec, CALLS, resources);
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
        try (TableFlusher writer = new TableFlusher(spec, CALLS, resources)) {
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

    private SinkSpec plan(PrimaryKey key) {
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
                        null,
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
