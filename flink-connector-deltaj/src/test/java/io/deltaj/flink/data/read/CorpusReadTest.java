package io.deltaj.flink.data.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.Snapshot;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.util.List;

class CorpusReadTest {
    static List<Corpus.Read> snapshots() {
        return Corpus.reads("snapshot");
    }

    @ParameterizedTest
    @MethodSource("snapshots")
    void filesHoldTheRowsThatSparkReads(Corpus.Read read) {
        Table table = TestTables.open(read.table());
        Snapshot snapshot =
                read.version() == null
                        ? table.snapshot()
                        : table.log().getSnapshotForVersionAsOf(read.version());

        assertThat(table.lines(snapshot)).isEqualTo(read.expectedRows());
    }
}
