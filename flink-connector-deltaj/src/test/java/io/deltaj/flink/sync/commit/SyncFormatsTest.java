package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.MessageCodec;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.step.StepCommit;
import io.deltaj.flink.sync.step.SyncMessage;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.RawLog;

import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The checked-in bytes must stay readable, and what is written now must read back. */
class SyncFormatsTest {
    private static final TableName TABLE = new TableName("shop", "größe.x");
    private static final String ID = "6f0c1a52-3c1e-4f0e-9d55-0123456789ab";
    private static final StructType COLUMNS =
            new StructType(List.of(new StructField("id", PrimitiveType.INTEGER, false)));
    private static final Metadata DEFINITION =
            Metadata.of(COLUMNS, List.of(), Map.of()).withId(ID).withCreatedTime(1L);
    private static final CommitWatermark WATERMARK =
            new CommitWatermark(9, CommitWatermark.Scale.LOCAL);
    private static final Step ROWS =
            new Step.Rows(
                    TABLE,
                    List.of("id"),
                    new Flush(
                            new WrittenLayout(DEFINITION, COLUMNS, false),
                            3,
                            new WriteResult.Appended(List.of(RawLog.add("f")))),
                    new SourcePosition(5, 6));

    private static List<Step> steps() {
        return Stream.concat(
                        Stream.of(
                                        new Alteration.Extend(COLUMNS, new byte[] {1, 2}),
                                        new Alteration.Rename("a", "b"),
                                        new Alteration.Remove("c"),
                                        new Alteration.SetKey(List.of("id")),
                                        new Alteration.SetProperties(Map.of("k", "v")),
                                        new Alteration.Truncate(new SourcePosition(1, 2)),
                                        new Alteration.Truncate(null),
                                        new Alteration.Drop(),
                                        new Alteration.Recreate(DEFINITION))
                                .<Step>map(
                                        alteration -> new Step.Alter(TABLE, ID, 2, 8, alteration)),
                        Stream.of(ROWS))
                .toList();
    }

    @Test
    void writersSteps() throws IOException {
        assertReads("written-v1.bin", MessageCodec.FORMAT, new SyncMessage.Written(steps()));
    }

    @Test
    void aTablesCommits() throws IOException {
        List<StepCommit> commits =
                StepGroup.of(steps()).stream()
                        .map(group -> group.toCommit("app", 10, 11, 4, WATERMARK))
                        .toList();

        assertReads(
                "commits-v1.bin",
                MessageCodec.FORMAT,
                new SyncMessage.Commits(TABLE, ID, 4, commits, true));
    }

    @Test
    void aggregatorsState() throws IOException {
        Map<TableName, TableProgress> tables = new LinkedHashMap<>();
        tables.put(TABLE, new TableProgress(ID, "app", 11, 10, 3, false));
        tables.put(
                new TableName("shop", "b"),
                new TableProgress(ID.toUpperCase(Locale.ROOT), "own", 21, -1, 0, true));

        assertReads(
                "aggregator-v1.bin",
                SyncState.FORMAT,
                new SyncState("app", true, WATERMARK, tables));
    }

    private <T> void assertReads(String file, SimpleVersionedSerializer<T> format, T expected)
            throws IOException {
        try (InputStream stored = getClass().getResourceAsStream(file)) {
            assertThat(
                            List.of(
                                    format.deserialize(1, stored.readAllBytes()),
                                    format.deserialize(
                                            format.getVersion(), format.serialize(expected))))
                    .allSatisfy(
                            read ->
                                    assertThat(read)
                                            .usingRecursiveComparison()
                                            .isEqualTo(expected));
        }
    }
}
