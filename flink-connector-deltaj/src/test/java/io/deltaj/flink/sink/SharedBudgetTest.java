package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.common.JobID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

class SharedBudgetTest {
    private final Random random = new Random(1);

    @Test
    void sinkCountsOnceAndUntilItsLastWriterCloses() {
        SharedBudget shared = new SharedBudget();
        JobID job = new JobID();
        SharedBudget.Writer left = new SharedBudget.Writer(job, "left");
        SharedBudget.Writer right = new SharedBudget.Writer(job, "right");
        shared.add(left);
        shared.add(left);
        shared.add(right);
        assertThat(shared.sinksOf(job)).isEqualTo(2);
        assertThat(shared.sinksOf(new JobID())).isZero();

        shared.remove(left);
        shared.remove(right);
        assertThat(shared.sinksOf(job)).isEqualTo(1);
        shared.remove(left);
        assertThat(shared.sinksOf(job)).isZero();
    }

    @Test
    void writerGivesMemoryBackWhenItsBudgetShrinksBetweenFlushes(@TempDir Path folder)
            throws Exception {
        TestTables.Table table = TestTables.create(folder.resolve("t"), "text STRING");
        AtomicLong budget = new AtomicLong(32 << 20);
        try (TableWriter writer =
                TableWriter.open(
                        table.log().storage(),
                        table.writePlan(table.rowType()),
                        new WriterResources(budget::get, folder))) {
            writeKilobytes(writer, 12_000);
            assertThat(writer.bufferedBytes()).isGreaterThan(8 << 20);

            budget.set(6 << 20);
            writeKilobytes(writer, 1000);
            assertThat(writer.bufferedBytes()).isLessThanOrEqualTo(6 << 20);
        }
    }

    private void writeKilobytes(TableWriter writer, int rows) throws IOException {
        byte[] noise = new byte[768];
        for (int i = 0; i < rows; i++) {
            random.nextBytes(noise);
            writer.write(TestTables.row(Base64.getEncoder().encodeToString(noise)));
        }
    }
}
