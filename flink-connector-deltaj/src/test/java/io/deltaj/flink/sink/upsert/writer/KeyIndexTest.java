package io.deltaj.flink.sink.upsert.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;

import java.time.ZoneOffset;
import java.util.List;

class KeyIndexTest extends SinkFixture {
    @Test
    void theIndexHoldsOnlyThePagesThatChangedKeysFallIn() throws Exception {
        People.create(path);
        SinkHarness job = batch(keyedSink()).start(1);
        for (int id = 0; id < 300_000; id++) {
            job.write(People.put(id, "oslo", 1));
        }
        job.endInput();
        DeltaLog log = table.log();
        PrimaryKey key = new PrimaryKey(List.of("id"));
        KeyedTable keyed =
                KeyedTable.of(
                        log,
                        table.snapshot().getMetadata(),
                        ZoneOffset.UTC,
                        key,
                        KeyHasher.random());
        KeyEncoder encoder = key.encoder(TestTables.rowType(People.COLUMNS));
        KeyRanges changed = new KeyRanges(key, keyed.metadata());
        for (int id : new int[] {7, 299_999}) {
            encoder.encode(People.delete(id));
            changed.add(encoder.bytes(), encoder.length());
        }

        try (KeyIndex index = new KeyIndex(keyed, HashRange.ALL, path)) {
            index.files().advance(keyed, table.snapshot());
            index.fill(keyed, HashRange.ALL, changed::mayMatch, () -> {});
            IndexedFile file = index.files().all().iterator().next();
            assertThat(file.indexedRows()).isBetween(2L, 60_000L);

            index.fill(keyed, HashRange.ALL, bounds -> true, () -> {});
            assertThat(file.indexedRows()).isEqualTo(300_000);
            assertThat(index.repeatedRows()).isZero();
        }
    }
}
