package io.deltaj.flink.sink.upsert.hint;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.dv.DeletionVector;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

class HintCodecTest {
    @TempDir Path folder;

    @Test
    void aLargeHintGoesToASideFile() throws IOException {
        DeltaLog log = DeltaLog.forTable(folder.toString());
        Findings findings = findings(200_000);

        Hint ofFew = HintCodec.pack(log, 1, findings, 2);
        Hint ofMany = HintCodec.pack(log, 1, findings, 64);

        assertThat(ofFew.file()).isNull();
        assertThat(ofMany.inline().capacity()).isZero();
        assertThat(ofMany.changeFiles()).containsExactly("_change_data/a.parquet");
        for (Hint hint : List.of(ofFew, ofMany)) {
            assertThat(HintCodec.unpack(log, hint).orElseThrow())
                    .usingRecursiveComparison()
                    .withEqualsForType(DeletionVector::equals, DeletionVector.class)
                    .isEqualTo(findings);
        }
        Files.delete(folder.resolve(ofMany.file()));
        assertThat(HintCodec.unpack(log, ofMany)).isEmpty();
    }

    @Test
    void aDamagedHintIsNoHint() throws IOException {
        DeltaLog log = DeltaLog.forTable(folder.toString());
        byte[] intact = HintCodec.pack(log, 1, findings(10), 1).inline().array();

        for (int i = 0; i < intact.length; i += 3) {
            byte[] flipped = intact.clone();
            flipped[i] ^= 0x41;
            for (byte[] bytes : List.of(flipped, Arrays.copyOf(intact, i))) {
                assertThat(
                                HintCodec.unpack(
                                        log, new Hint(1, List.of(), ByteBuffer.wrap(bytes), null)))
                        .isEmpty();
            }
        }
    }

    private static Findings findings(long rowCount) {
        RowSet rows = new RowSet();
        for (long row = 0; row < rowCount; row += 3) {
            rows.add("città/old.parquet", row);
        }
        ChangePiece piece =
                new ChangePiece(
                        List.of(AddCdcFile.of("_change_data/a.parquet", Map.of(), 9)),
                        Map.of(ChangeType.DELETE, rows));
        return new Findings(
                "key", new HashRange(5, 9), 1, List.of(-7L), Set.of("new"), rows, List.of(piece));
    }
}
