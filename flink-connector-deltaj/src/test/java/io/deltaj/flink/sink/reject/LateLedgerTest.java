package io.deltaj.flink.sink.reject;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;

class LateLedgerTest {
    private static final LateLedger LEDGER =
            new LateLedger(
                    0x10000abcL, Map.of("città=a/part-0.parquet", DeletionVector.of(1, 70_000)));

    @Test
    void version1IsRead(@TempDir Path folder) throws IOException {
        DeltaLog rejects = TestTables.open(folder).log();
        try (InputStream stored = getClass().getResourceAsStream("late-ledger-v1.bin")) {
            rejects.storage().put(LateLedger.location(rejects, 7), stored.readAllBytes());
        }

        assertThat(LateLedger.read(rejects, 7)).contains(LEDGER);
    }
}
