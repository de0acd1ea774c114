package io.deltaj.flink.data.write;

import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.Map;

class ColumnRulesTest {
    @TempDir Path dir;

    @Test
    void narrowerFieldsMatchByNameAndMissingOnesAreNull() {
        Table table =
                TestTables.create(
                        dir,
                        "id BIGINT, s ARRAY<ROW<a DOUBLE, b DECIMAL(20,3), c INT>>, x STRING, p"
                                + " BIGINT",
                        "p");

        table.append(
                "P TINYINT, S ARRAY<ROW<B DECIMAL(3,1), A FLOAT>>, ID INT",
                Row.of((byte) 4, new Row[] {Row.of(new BigDecimal("-1.5"), 0.1f)}, 7));

        assertThat(table.rows())
                .containsExactly(
                        Row.of(
                                7L,
                                new Row[] {Row.of((double) 0.1f, new BigDecimal("-1.500"), null)},
                                null,
                                4L));
    }

    @Test
    void rowsThatCannotFitAreRefusedWhenThePlanIsMade() {
        Table table = TestTables.create(dir, "id INT NOT NULL, s ROW<a INT>");

        assertThatThrownBy(() -> table.writePlan(rowType("id BIGINT")))
                .hasMessageContainingAll(table.path(), "id", "integer", "long");
        assertThatThrownBy(() -> table.writePlan(rowType("s ROW<a INT>")))
                .hasMessageContaining("NOT NULL");
        assertThatThrownBy(() -> table.writePlan(rowType("id INT, s ROW<b INT>")))
                .hasMessageContaining("sink.schema-evolution");
    }

    @Test
    void aNullInANotNullPlaceIsNamedAtAnyDepth() {
        // Only a table from another writer has NOT NULL inside arrays and maps.
        String columns =
                "n INT NOT NULL, a ARRAY<ROW<x INT NOT NULL>>, m MAP<STRING, INT NOT NULL>";
        new RawLog(dir).commit(Protocol.of(1, 2), Metadata.of(Schemas.of(columns)));
        Table table = TestTables.open(dir);
        String input = "n INT, a ARRAY<ROW<x INT>>, m MAP<STRING, INT>";

        Map.of(
                        "n", Row.of(null, null, null),
                        "a.element.x", Row.of(1, new Row[] {Row.of((Object) null)}, null),
                        "m.key", Row.of(1, null, Collections.singletonMap(null, 1)),
                        "m.value", Row.of(1, null, Collections.singletonMap("k", null)))
                .forEach(
                        (column, row) ->
                                assertThatThrownBy(() -> table.append(input, row))
                                        .hasMessageContainingAll(
                                                table.path(), '`' + column + "` is NOT NULL"));
        table.append(input, Row.of(1, new Row[] {null}, Map.of()));
        assertThat(table.lines()).containsExactly("[1,[null],[]]");
    }

    @Test
    void anEmptyPartitionValueIsRefusedWhereANullWouldBe() {
        Table table =
                TestTables.create(
                        dir,
                        "id INT, p STRING NOT NULL, q STRING, r STRING",
                        Map.of("delta.constraints.set", "r IS NOT NULL"),
                        "p",
                        "q",
                        "r");

        assertThatThrownBy(() -> table.append(Row.of(1, "", "x", "x")))
                .hasMessageContainingAll("`p`", "empty");
        assertThatThrownBy(
                        () ->
                                table.append(
                                        "p STRING, q STRING NOT NULL, r STRING",
                                        Row.of("x", "", "x")))
                .hasMessageContainingAll("`q`", "empty");
        assertThatThrownBy(() -> table.append(Row.of(1, "x", "x", "")))
                .hasMessageContaining("`set`");
    }

    @Test
    void aValueOfAnotherTypeThanDeclaredIsNeverMisread() {
        Table table = TestTables.create(dir, "d DECIMAL(4,2)");
        WritePlan plan = table.writePlan(table.rowType());

        table.commit(
                "WRITE",
                table.write(
                        plan, List.of(GenericRowData.of(DecimalData.fromUnscaledLong(15, 10, 1)))));
        assertThat(table.rows()).containsExactly(Row.of(new BigDecimal("1.50")));
        for (Object wrong :
                List.of(
                        DecimalData.fromUnscaledLong(10_000, 10, 2),
                        DecimalData.fromUnscaledLong(1, 4, 3),
                        5)) {
            assertThatThrownBy(() -> table.write(plan, List.of(GenericRowData.of(wrong))))
                    .hasMessageContaining("`d` is decimal(4,2)");
        }
    }

    @Test
    void constraintsAndInvariantsSeeNestedFieldsByName() {
        StructType schema =
                annotate(
                        "id INT, s ROW<low BIGINT, high BIGINT>",
                        "id",
                        FieldKeys.INVARIANTS,
                        "{\"expression\":{\"expression\":\"id > 0\"}}");
        Table table =
                TestTables.create(
                        dir, schema, Map.of("delta.constraints.ordered", "s.low < s.high"));
        String input = "s ROW<high INT, low INT>, id INT";

        table.append(input, Row.of(Row.of(2, 1), 1));

        assertThatThrownBy(() -> table.append(input, Row.of(Row.of(1, 2), 1)))
                .hasMessageContaining("`ordered`");
        assertThatThrownBy(() -> table.append(input, Row.of(Row.of(2, 1), 0)))
                .hasMessageContaining("id > 0");
        assertThat(table.rows()).containsExactly(Row.of(1, Row.of(1L, 2L)));
    }

    @Test
    void aGeneratedPartitionIsComputedWhenOmittedAndCheckedWhenGiven() {
        StructType schema =
                annotate(
                        "t TIMESTAMP_LTZ(6), d DATE",
                        "d",
                        FieldKeys.GENERATION_EXPRESSION,
                        "CAST(t AS DATE)");
        Table table = TestTables.create(dir, schema, Map.of(), "d");
        Instant time = Instant.parse("2025-01-31T23:00:00Z");
        Row right = Row.of(time, LocalDate.of(2025, 1, 31));
        Row stale = Row.of(time, LocalDate.of(2000, 1, 1));

        table.append("t TIMESTAMP_LTZ(3)", Row.of(time));
        table.append(right);
        WritePlan regenerating = omitting(table, "d");
        table.commit(
                "WRITE",
                table.write(regenerating, TestTables.toInternal(table.rowType(), List.of(stale))));

        assertThat(table.rows()).containsExactly(right, right, right);
        assertThatThrownBy(() -> table.append(stale)).hasMessageContaining("CAST(t AS DATE)");
    }

    @Test
    void aDefaultFillsAnOmittedColumnButNotANull() {
        StructType schema =
                annotate("id INT, state STRING", "state", FieldKeys.CURRENT_DEFAULT, "'new'");
        Table table =
                TestTables.create(
                        dir, schema, Map.of("delta.feature.allowColumnDefaults", "supported"));

        table.append("id INT", Row.of(1));
        table.append(Row.of(2, null));
        WritePlan padded = omitting(table, "STATE");
        table.commit("WRITE", table.write(padded, List.of(GenericRowData.of(3, null))));

        assertThat(table.rows())
                .containsExactlyInAnyOrder(Row.of(1, "new"), Row.of(2, null), Row.of(3, "new"));
    }

    @Test
    void aStaticPartitionFillsItsColumnOrMustMatchIt() {
        Table table = TestTables.create(dir, "id INT, p INT NOT NULL", "p");
        FileSettings files = table.writePlan(table.rowType()).files();
        WritePlan lacking = WritePlan.of(files, rowType("id INT"), Map.of("P", "07"), List.of());
        WritePlan having = WritePlan.of(files, table.rowType(), Map.of("p", "07"), List.of());

        table.commit("WRITE", table.write(lacking, List.of(GenericRowData.of(1))));
        table.commit("WRITE", table.write(having, List.of(GenericRowData.of(2, 7))));

        assertThat(table.lines()).containsExactly("[1,7]", "[2,7]");
        assertThatThrownBy(() -> table.write(having, List.of(GenericRowData.of(3, 8))))
                .hasMessageContaining("`p` = 8, but the write is to the partition 7");
        assertThatThrownBy(() -> WritePlan.of(files, table.rowType(), Map.of("id", "1"), List.of()))
                .hasMessageContaining("not partitioned by `id`");
    }

    @Test
    void aBadRowNamesItsTableReasonAndColumn() {
        StructType schema =
                annotate(
                        "id INT NOT NULL, code STRING, price DECIMAL(3,0), p STRING",
                        "code",
                        FieldKeys.CHAR_TYPE,
                        "varchar(2)");
        Table table = TestTables.create(dir, schema, Map.of(), "p");
        StringData tooLong = StringData.fromString("x".repeat(100_001));

        assertBadRow(table, GenericRowData.of(null, null, null, null), Reason.NOT_NULL, "id");
        assertBadRow(table, GenericRowData.of(1, tooLong, null, null), Reason.LENGTH, "code");
        assertBadRow(
                table,
                GenericRowData.of(1, null, DecimalData.fromUnscaledLong(1000, 4, 0), null),
                Reason.RANGE,
                "price");
        assertBadRow(table, GenericRowData.of(1, null, null, tooLong), Reason.PARTITION, "p");
        assertThatThrownBy(
                        () ->
                                table.write(
                                        table.writePlan(table.rowType()),
                                        List.of(GenericRowData.of("not an INT", null, null, null))))
                .isExactlyInstanceOf(DeltaException.class);
    }

    private static WritePlan omitting(Table table, String field) {
        FileSettings files = table.writePlan(table.rowType()).files();
        return WritePlan.of(files, table.rowType(), Map.of(), List.of(field));
    }

    private static void assertBadRow(Table table, RowData row, Reason reason, String column) {
        assertThatExceptionOfType(BadRowException.class)
                .isThrownBy(() -> table.write(table.writePlan(table.rowType()), List.of(row)))
                .returns(table.log().getPath(), BadRowException::table)
                .returns(reason, BadRowException::reason)
                .returns(column, BadRowException::column);
    }

    @Test
    void lengthLimitsCountCharactersAtAnyDepthAndNothingIsPadded() {
        StructType schema =
                annotate(
                        "m MAP<STRING, ROW<d DECIMAL(4,2), `a b` ARRAY<STRING>, free STRING>>",
                        "m",
                        FieldKeys.CHAR_TYPE,
                        "map<char(3),struct<d:decimal(4,2),`a b`:array<varchar(2)>,free:string>>");
        Table table = TestTables.create(dir, schema, Map.of());
        Row fits = Row.of(Map.of("k", Row.of(null, new String[] {"🙂🙂"}, "of any length")));

        table.append(fits);

        assertThat(table.rows()).containsExactly(fits);
        assertThatThrownBy(() -> table.append(Row.of(Map.of("four", Row.of(null, null, null)))))
                .hasMessageContaining("`m.key` takes at most 3 characters");
        assertThatThrownBy(
                        () ->
                                table.append(
                                        Row.of(
                                                Map.of(
                                                        "k",
                                                        Row.of(null, new String[] {"abc"}, null)))))
                .hasMessageContaining("`m.value.a b.element` takes at most 2 characters");
    }

    @Test
    void aVoidColumnIsAStringThatTakesOnlyNull() {
        StructType schema =
                StructType.of().add("nothing", PrimitiveType.VOID).add("id", PrimitiveType.INTEGER);
        Table table = TestTables.create(dir, schema, Map.of());
        List<RowData> text = List.of(GenericRowData.of(StringData.fromString("x"), 1));

        table.append(Row.of(null, 1));

        assertThat(table.rows()).containsExactly(Row.of(null, 1));
        assertThatThrownBy(() -> table.write(table.writePlan(table.rowType()), text))
                .hasMessageContaining("`nothing` is of type void");
    }

    private StructType annotate(String columns, String name, String key, String value) {
        return FieldWalker.transform(
                TypeMapping.toDelta(Location.of(dir), rowType(columns)),
                field -> field.name().equals(name) ? field.withMetadata(key, value) : field);
    }
}
