package io.deltaj.flink.data.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;

class RangeTagTest {
    private static final StructType SCHEMA =
            StructType.of().add("a", PrimitiveType.LONG).add("b \"\n", PrimitiveType.STRING);
    private static final AddFile FILE = AddFile.of("f", Map.of(), 1, 1);
    private static final RangeTag TAG = tag("a", "b \"\n");

    @Test
    void theWritersRangesTileTheHashesAndAgreeWithTheRouting() {
        for (int writers : new int[] {1, 2, 3, 7, 128, 1000, 32768}) {
            long next = 0;
            for (int index = 0; index < writers; index++) {
                HashRange range = HashRange.ofWriter(index, writers);
                assertThat(range.first()).isEqualTo(next);
                assertThat(HashRange.writerOf((int) range.first(), writers)).isEqualTo(index);
                assertThat(HashRange.writerOf((int) range.last(), writers)).isEqualTo(index);
                next = range.last() + 1;
            }
            assertThat(next).isEqualTo(1L << 32);
        }
    }

    @Test
    void aTagHasItsStoredFormAndCountsOnlyForItsColumnsInTheirOrder() {
        AddFile tagged = TAG.write(FILE, new HashRange(10, 0xffff_fff0L));

        assertThat(tagged.tags())
                .isEqualTo(Map.of("deltaj.keyRange.v1", "a-fffffff0 [\"a\",\"b \\\"\\n\"]"));
        assertThat(TAG.read(tagged)).contains(new HashRange(10, 0xffff_fff0L));
        assertThat(tag("a").rangeOf(tagged)).isEqualTo(HashRange.ALL);
        assertThat(tag("b \"\n", "a").rangeOf(tagged)).isEqualTo(HashRange.ALL);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "9-1 [\"a\"]", "1-100000000 [\"a\"]", "-1-5 [\"a\"]", "1-5"})
    void aMalformedTagExcludesNothing(String value) {
        assertThat(tag("a").rangeOf(FILE.withTags(Map.of("deltaj.keyRange.v1", value))))
                .isEqualTo(HashRange.ALL);
    }

    @Test
    void aRewriteGetsTheHullOfItsInputsOnlyIfAllAreTaggedAlike() {
        AddFile low = TAG.write(FILE, new HashRange(1, 2));
        AddFile high = TAG.write(FILE, new HashRange(7, 9));
        AddFile ofOtherKey = tag("a").write(FILE, new HashRange(1, 2));

        assertThat(TAG.read(RangeTag.inherit(FILE, List.of(high, low))))
                .contains(new HashRange(1, 9));
        for (AddFile odd : List.of(FILE, ofOtherKey)) {
            assertThat(RangeTag.inherit(FILE, List.of(low, odd)).tags()).isEmpty();
            assertThat(RangeTag.inherit(FILE, List.of(odd, low)).tags()).isEmpty();
        }
    }

    private static RangeTag tag(String... columns) {
        return RangeTag.of(Metadata.of(SCHEMA), new PrimaryKey(List.of(columns)));
    }
}
