package io.deltaj.log.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;

class TableColumnsTest {
    private static final StructType SCHEMA =
            StructType.of(
                    field("Day", PrimitiveType.DATE, "col-1"),
                    field(
                            "address",
                            StructType.of(field("Zip", PrimitiveType.STRING, "col-3")),
                            "col-2"),
                    field("city", PrimitiveType.STRING, "col-4"));

    private static StructField field(String name, DataType type, String physicalName) {
        return new StructField(name, type, true, Map.of(FieldKeys.PHYSICAL_NAME, physicalName));
    }

    private static Metadata table(String mode, String... partitionColumns) {
        return Metadata.of(
                SCHEMA, List.of(partitionColumns), Map.of(ColumnMapping.MODE_PROPERTY, mode));
    }

    @Test
    void partitionColumnsMatchInAnyLetterCaseAndKeepTheOrderOfPartitioning() {
        TableColumns columns = table("name", "CITY", "day").columns();

        assertThat(columns.isPartition("DAY")).isTrue();
        assertThat(columns.isPartition("address")).isFalse();
        assertThat(columns.partitions().names()).containsExactly("city", "Day");
        assertThat(columns.partitionKeys()).containsExactly("col-4", "col-1");
        assertThat(columns.dataColumns().names()).containsExactly("address");
    }

    @Test
    void translatesNestedPathsBothWays() {
        TableColumns columns = table("id").columns();

        assertThat(columns.physicalPath(List.of("ADDRESS", "zip")))
                .containsExactly("col-2", "col-3");
        assertThat(columns.logicalPath(List.of("col-2", "col-3")))
                .contains(List.of("address", "Zip"));
        assertThat(columns.logicalPath(List.of("col-1", "col-3"))).isEmpty();
    }

    @Test
    void ignoresLeftOverPhysicalNamesWithoutColumnMapping() {
        assertThat(table("none", "day").columns().partitionKeys()).containsExactly("Day");
    }

    @Test
    void acceptsEverySpellingOfTheModeThatLoadingTheTableAccepts() {
        Metadata metadata = table(" Name ");

        assertThat(metadata.columns().mapping())
                .isEqualTo(TableProperty.COLUMN_MAPPING_MODE.get(metadata));
    }

    @Test
    void aPartitionColumnThatTheSchemaLacksIsNeverSilentlyDropped() {
        TableColumns columns = table("name", "gone").columns();

        assertThat(columns.partitionKeys()).containsExactly("gone");
        assertThatThrownBy(columns::partitions).hasMessageContaining("`gone`");
    }

    @Test
    void aTableWithoutASchemaHasNoColumns() {
        Metadata early =
                new Metadata(
                        "id", null, null, Metadata.Format.PARQUET, "", List.of(), Map.of(), null);

        assertThat(early.columns().partitionKeys()).isEmpty();
    }

    @Test
    void isBuiltOncePerMetadataAndAgainAfterSerialization() throws Exception {
        Metadata metadata = table("name", "city");
        TableColumns first = metadata.columns();

        assertThat(metadata.columns()).isSameAs(first);
        assertThat(InstantiationUtil.clone(metadata).columns().partitionKeys())
                .containsExactly("col-4");
    }
}
