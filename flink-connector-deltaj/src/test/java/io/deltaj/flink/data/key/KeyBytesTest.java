package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.testing.TestTables;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

class KeyBytesTest {

    /** The expected values are OpenSSL's, with c-rounds 1, d-rounds 3 and the key 00 to 0f. */
    @Test
    void theHashIsSipHash() {
        assertThat(hash("")).isEqualTo("e77ebcb22788a5befd62db6add303001");
        assertThat(hash("abc")).isEqualTo("43753f1546fa1ee8b2d4d501495fd601");
        assertThat(hash("0123456789abcdefXYZ")).isEqualTo("0280feaec486a9a5f92d95cb44a8493b");
    }

    @Test
    void theFormThatSideFilesHoldDoesNotChange() {
        assertThat(key("INT", 1)).isEqualTo("000100000000000000");
        assertThat(key("DOUBLE", 0.5)).isEqualTo("01000000000000e03f");
        assertThat(key("DECIMAL(5, 2)", new BigDecimal("1.50"))).isEqualTo("0201010000000f");
        assertThat(key("STRING", "é")).isEqualTo("02000000c3a9");
        assertThat(key("TIMESTAMP(6)", LocalDateTime.parse("1970-01-01T00:00:00.001002")))
                .isEqualTo("01000000000000000200");
    }

    @Test
    void aValueIsTheSameKeyInEveryTypeThatItWidensTo() {
        assertThat(key("TINYINT", (byte) -10))
                .isEqualTo(key("BIGINT", -10L))
                .isEqualTo(key("DOUBLE", -10.0))
                .isEqualTo(key("DECIMAL(30, 5)", new BigDecimal("-10")));
        assertThat(key("FLOAT", 1.1f))
                .isEqualTo(key("DOUBLE", (double) 1.1f))
                .isNotEqualTo(key("DOUBLE", 1.1));
        assertThat(key("DOUBLE", -0.0)).isEqualTo(key("DOUBLE", 0.0));
        assertThat(key("DOUBLE", 1e30)).isNotEqualTo(key("DOUBLE", 1e31));
        assertThat(key("DATE", LocalDate.of(1969, 1, 1)))
                .isEqualTo(key("TIMESTAMP(9)", LocalDateTime.of(1969, 1, 1, 0, 0, 0, 999)));
    }

    @Test
    void keysThatDifferInOneBitOrInLengthGetDifferentAndScatteredHashes() {
        KeyHasher hasher = new KeyHasher(3, 5);
        Set<List<Long>> hashes = new HashSet<>();
        int[] byTopBits = new int[4];
        int keys = 0;
        for (int length = 0; length <= 20; length++) {
            for (int bit = -1; bit < Byte.SIZE * length; bit++, keys++) {
                byte[] key = new byte[length + 1];
                key[length] = (byte) keys;
                if (bit >= 0) {
                    key[bit / Byte.SIZE] = (byte) (1 << bit % Byte.SIZE);
                }
                hasher.hash(key, length);
                List<Long> hash = List.of(hasher.high(), hasher.low());
                hashes.add(hash);
                byTopBits[(int) (hasher.high() >>> 62)]++;
                hasher.hash(Arrays.copyOf(key, length), length);
                assertThat(List.of(hasher.high(), hasher.low())).isEqualTo(hash);
            }
        }

        assertThat(hashes).hasSize(keys);
        assertThat(Arrays.stream(byTopBits))
                .allSatisfy(count -> assertThat(count).isBetween(330, 520));
    }

    private static String hash(String text) {
        KeyHasher hasher = new KeyHasher(0x0706050403020100L, 0x0f0e0d0c0b0a0908L);
        hasher.sipHash(text.getBytes(UTF_8), text.length());
        return HexFormat.of().toHexDigits(Long.reverseBytes(hasher.high()))
                + HexFormat.of().toHexDigits(Long.reverseBytes(hasher.low()));
    }

    private static String key(String type, Object value) {
        RowType rowType = TestTables.rowType("k " + type);
        KeyEncoder encoder = new PrimaryKey(List.of("k")).encoder(rowType);
        encoder.encode(TestTables.toInternal(rowType, List.of(Row.of(value))).get(0));
        return HexFormat.of().formatHex(encoder.bytes(), 0, encoder.length());
    }
}
