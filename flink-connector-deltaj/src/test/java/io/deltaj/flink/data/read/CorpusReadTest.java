package io.deltaj.flink.data.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

class CorpusReadTest {
    static List<Corpus.Read> snapshots() {
        return Corpus.reads("snapshot");
    }

    @ParameterizedTest
    @MethodSource("snapshots")
    void filesHoldTheRowsThatSparkReads(Corpus.Read read) {
        Table table = TestTables.open(read.table());
        assertThat(table.lines(snapshot(table, read))).isEqualTo(read.expectedRows());
    }

    @ParameterizedTest
    @MethodSource("snapshots")
    void chosenRowsAreThoseOfAFullReadDeletedOrNot(Corpus.Read read) throws IOException {
        Table table = TestTables.open(read.table());
        Snapshot snapshot = snapshot(table, read);
        ReadPlan plan = ReadPlan.of(table.log().root(), snapshot.getMetadata());
        RowType type = plan.producedType();
        Random random = new Random(1);
        for (AddFile file : snapshot.getAllFiles().stream().limit(4).toList()) {
            List<RowData> all = table.read(plan, FileSlice.of(file).withRows(null, null));
            DeletionVector rows = new DeletionVector();
            for (int row = all.size() - 1; row >= 0; row -= 1 + random.nextInt(1 + row)) {
                rows.add(row);
            }
            List<String> expected = new ArrayList<>();
            rows.forEach(row -> expected.add(row + RowText.of(all.get((int) row), type)));

            List<String> found = new ArrayList<>();
            DataFileReader.forEachBatch(
                    table.log().storage(),
                    plan,
                    file,
                    rows,
                    batch -> {
                        for (int i = 0; i < batch.size(); i++) {
                            found.add(batch.rowIndex(i) + RowText.of(batch.row(i), type));
                        }
                    });
            assertThat(found).isEqualTo(expected);
        }
    }

    private static Snapshot snapshot(Table table, Corpus.Read read) {
        return read.version() == null
                ? table.snapshot()
                : table.log().getSnapshotForVersionAsOf(read.version());
    }
}
