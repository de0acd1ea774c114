package io.deltaj.flink.data.type;

import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TypeMappingTest {
    private static final Location TABLE = Location.parse("/data/t");

    @Test
    void nullabilityAndCommentsSurviveBothWays() {
        RowType row =
                rowType(
                        "a INT NOT NULL 'why', b ARRAY<ROW<c STRING NOT NULL> NOT NULL>, m MAP<INT,"
                                + " DATE NOT NULL>");

        StructType schema = TypeMapping.toDelta(TABLE, row);

        assertThat(schema.get(0).metadata()).containsEntry("comment", "why");
        assertThat(TypeMapping.toFlink(schema).getFields()).isEqualTo(row.getFields());
    }

    @ParameterizedTest
    @CsvSource({
        "TIME(0), Cast it to STRING",
        "TIMESTAMP(9), cast it to TIMESTAMP(6)",
        "TIMESTAMP_LTZ(7), cast it to TIMESTAMP_LTZ(6)",
        "TIMESTAMP(3) WITH TIME ZONE, Cast it to TIMESTAMP_LTZ(6)"
    })
    void aTypeWithoutCounterpartIsRefusedWithARemedy(String type, String remedy) {
        assertThatThrownBy(
                        () -> TypeMapping.toDelta(TABLE, rowType("a ARRAY<ROW<b " + type + ">>")))
                .hasMessageContainingAll("/data/t", "`a.element.b`", type, remedy);
    }
}
