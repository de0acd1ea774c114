package io.deltaj.log.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.AlterTable;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.schema.SchemaChanges.Position;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class NotNullRulesTest {
    private static final List<String> ADDRESS = List.of("address");
    private static final List<String> ZIP = List.of("address", "zip");

    @TempDir Path folder;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
"""
ARRAY<ROW<x INT NOT NULL> NOT NULL>          | ARRAY<ROW<x INT>>
ARRAY<ARRAY<INT NOT NULL> NOT NULL>          | ARRAY<ARRAY<INT>>
MAP<ROW<k INT NOT NULL>, ARRAY<INT NOT NULL> NOT NULL> | MAP<ROW<k INT>, ARRAY<INT>>
ROW<zip INT NOT NULL>                        | ROW<zip INT>
ROW<a ROW<b INT NOT NULL> NOT NULL>          | ROW<a ROW<b INT>>
ROW<a INT NOT NULL, b ROW<c INT NOT NULL>> NOT NULL | ROW<a INT NOT NULL, b ROW<c INT>> NOT NULL
""")
    void notNullIsStoredOnlyWhereSparkMeansTheSame(String declared, String stored) {
        StructType schema = Schemas.of("id INT NOT NULL, c " + declared);
        Table altered = TestTables.create(folder, "id INT NOT NULL");
        Metadata old = Metadata.of(schema);

        new AlterTable(altered.log()).addColumn(List.of(), schema.get(1), Position.LAST).commit();

        assertThat(
                        List.of(
                                NewTable.metadata("/t", schema, List.of(), Map.of()),
                                NewTable.replacing("/t", old, schema, List.of(), Map.of()),
                                MetadataRules.complete("/t", null, old),
                                altered.snapshot().getMetadata()))
                .extracting(Metadata::schema)
                .containsOnly(Schemas.of("id INT NOT NULL, c " + stored));
    }

    @Test
    void nextChangeMendsWhatSparkForbidsAndKeepsWhatItAllows() {
        String allowed = "address ROW<zip INT NOT NULL>, n ARRAY<INT NOT NULL>";
        Table table = existing(allowed + ", l ARRAY<ROW<x INT NOT NULL>>");

        new AlterTable(table.log()).setDescription("unrelated").commit();

        assertThat(table.snapshot().getSchema())
                .isEqualTo(Schemas.of(allowed + ", l ARRAY<ROW<x INT>>"));
    }

    @Test
    void notNullFieldSurvivesColumnMappingAndRenames() {
        Table table = existing("address ROW<zip INT NOT NULL>");

        new AlterTable(table.log())
                .setProperties(Map.of("delta.columnMapping.mode", "name"))
                .commit();
        new AlterTable(table.log()).renameColumn(ADDRESS, "home").commit();

        assertThat(NotNullRules.inNullableStructs(table.snapshot().getSchema()))
                .containsExactly(List.of("home", "zip"));
    }

    @Test
    void nullStructIsRefusedWhileAFieldOfItIsNotNull() {
        Table table = existing("id INT, address ROW<zip INT NOT NULL>");
        table.append(Row.of(1, Row.of(150)));

        assertThatThrownBy(() -> table.append(Row.of(2, null)))
                .hasMessageContainingAll("`address.zip`", "a null `address`", "ALTER TABLE");
        assertThatThrownBy(() -> table.append("id INT", Row.of(2)))
                .hasMessageContaining("a null `address`");

        new AlterTable(table.log()).setNullable(ZIP, true).commit();
        table.append(Row.of(2, null));

        assertThat(table.rows()).containsExactlyInAnyOrder(Row.of(1, Row.of(150)), Row.of(2, null));
    }

    @Test
    void structThatBecomesNullableTakesItsFieldsAlong() {
        Table table = TestTables.create(folder, "address ROW<zip INT NOT NULL> NOT NULL");

        new AlterTable(table.log()).setNullable(ADDRESS, true).commit();

        assertThat(table.snapshot().getSchema()).isEqualTo(Schemas.of("address ROW<zip INT>"));
        assertThatThrownBy(() -> new AlterTable(table.log()).setNullable(ZIP, false))
                .hasMessageContaining("Make that NOT NULL first");
    }

    @Test
    void userDefinedTypeMayBeNullWhateverItsFields() {
        StructField vector =
                Schemas.of("v ROW<kind TINYINT NOT NULL>")
                        .get(0)
                        .withMetadata(UserDefinedTypes.ANNOTATIONS, Map.of("", Map.of()));

        assertThat(NotNullRules.inNullableStructs(StructType.of(vector))).isEmpty();
    }

    /** Returns a table with exactly these columns, as Spark or an earlier release made it. */
    private Table existing(String columns) {
        new RawLog(folder).commit(Protocol.of(1, 2), Metadata.of(Schemas.of(columns)));
        return TestTables.open(folder);
    }
}
