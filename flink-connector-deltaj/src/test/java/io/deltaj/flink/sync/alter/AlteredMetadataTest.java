package io.deltaj.flink.sync.alter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.Alteration.Remove;
import io.deltaj.flink.sync.step.Alteration.Rename;
import io.deltaj.flink.sync.step.Alteration.SetKey;
import io.deltaj.log.AlterTable;
import io.deltaj.log.Clustering;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.testing.MirroredTable;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Schemas;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Changes of columns and keys, and what the writer refuses before a checkpoint can hold it. */
class AlteredMetadataTest {
    @TempDir Path folder;
    private MirroredTable t;

    @Test
    void newColumnsAndFieldsTakeTheirPlaceInTheSourcesOrder() {
        create("id INT NOT NULL, a INT, stale INT, s ROW<y INT>", Map.of());
        t.table().append(Row.of(1, 2, 3, Row.of(4)));
        String source =
                "f INT, ID INT NOT NULL, b INT NOT NULL, c INT, a INT, s ROW<x INT, y INT>, z INT";

        t.alter(t.extension(source));

        assertThat(t.metadata().schema().names())
                .containsExactly("f", "id", "b", "c", "a", "stale", "s", "z");
        assertThat(t.table().rows())
                .containsExactly(Row.of(null, 1, null, null, 2, 3, Row.of(null, 4), null));
        assertThat(t.check(t.extension(source), Map.of())).isEqualTo(t.metadata());
    }

    @Test
    void typesWidenToOneThatHoldsTheOldValuesAndTheNew() {
        create("a INT, b INT, c BIGINT, d INT, e ARRAY<FLOAT>", Map.of());
        t.table().append(Row.of(1, 2, 3L, 16_777_217, new Float[] {0.5f}));

        t.alter(
                t.extension(
                        "a BIGINT, b DECIMAL(5, 2), c DECIMAL(5, 1), d FLOAT, e ARRAY<DOUBLE>"));

        assertThat(t.metadata().schema())
                .hasToString(
                        Schemas.of(
                                        "a BIGINT, b DECIMAL(12, 2), c DECIMAL(21, 1), d DOUBLE, e ARRAY<DOUBLE>")
                                .toString());
        assertThat(t.metadata().schema().get(4).metadata().get(FieldKeys.TYPE_CHANGES))
                .isEqualTo(
                        List.of(
                                Map.of(
                                        "fromType",
                                        "float",
                                        "toType",
                                        "double",
                                        "fieldPath",
                                        "element")));
        assertThat(t.table().rows())
                .containsExactly(
                        Row.of(
                                1L,
                                new BigDecimal("2.00"),
                                new BigDecimal("3.0"),
                                16_777_217.0,
                                new Double[] {0.5}));
        assertRefused(t.extension("a DOUBLE"), "`a` of type long, but the input has double");
        assertRefused(t.extension("a STRING"), "Rename or drop the table's column");
    }

    @Test
    void severalExtensionsInOneCommitGiveTheColumnsThatTheWriterUsed() {
        create("a TINYINT", Map.of());
        Alteration first = t.extension("a INT, b INT");
        Alteration second = t.extension("a BIGINT, c INT, b BIGINT");
        Metadata expected =
                AlteredMetadata.apply(
                        t.ref(), AlteredMetadata.apply(t.ref(), t.metadata(), first), second);

        t.commit(first, second);

        assertThat(t.metadata()).isEqualTo(expected);
    }

    @Test
    void aRenamedColumnStaysKeyPartitionOrderAndStatisticsColumn() {
        create(
                "id INT NOT NULL, p INT, v INT",
                Map.of(
                        "delta.dataSkippingStatsColumns",
                        "id,v",
                        "deltaj.option.sink.order-by",
                        "V, p"),
                "p");
        t.table().append(Row.of(1, 2, 3));

        t.alter(new Rename("ID", "the.id"));
        t.alter(new Rename("p", "P"));
        t.alter(new Rename("v", "the version"));

        assertThat(PrimaryKey.storedIn(t.ref(), t.metadata()).columns()).containsExactly("the.id");
        assertThat(t.metadata().partitionColumns()).containsExactly("P");
        assertThat(t.metadata().configuration())
                .containsEntry("delta.dataSkippingStatsColumns", "`the.id`,`the version`")
                .containsEntry("deltaj.option.sink.order-by", "`the version`,P");
        assertThat(t.table().rows()).containsExactly(Row.of(1, 2, 3));
    }

    @Test
    void aColumnThatIsDroppedAndAddedAgainIsEmpty() {
        create("id INT, v INT", Map.of());
        t.table().append(Row.of(1, 2));

        t.alter(new Remove("v"));
        t.alter(t.extension("id INT, v INT"));

        assertThat(t.table().rows()).containsExactly(Row.of(1, null));
    }

    @Test
    void whatAnotherEngineHasDoneMeanwhileIsNotDoneAgain() {
        create("a INT, b INT, c INT", Map.of());
        t.table().append(Row.of(1, 2, 3));
        Alteration extension = t.extension("c INT, d INT, e BIGINT");
        new AlterTable(t.table().log())
                .renameColumn("a", "x")
                .dropColumn("b")
                .addColumn("D", PrimitiveType.LONG)
                .addColumn("e", PrimitiveType.INTEGER)
                .commit();

        t.commit(new Rename("a", "x"));
        t.commit(new Remove("b"));
        t.commit(extension);

        assertThat(t.metadata().schema())
                .hasToString(Schemas.of("x INT, c INT, D BIGINT, e BIGINT").toString());
        assertThat(t.table().rows()).containsExactly(Row.of(1, 3, null, null));
    }

    @Test
    void theWriterRefusesToTouchColumnsThatTheTableNeeds() {
        create(
                "id INT NOT NULL, p INT, checked INT, gone BOOLEAN, v INT",
                Map.of(
                        "delta.constraints.positive",
                        "checked > 0",
                        "deltaj.option.sink.delete-when",
                        "gone"),
                "p");

        assertRefused(new Remove("ID"), "in its primary key");
        assertRefused(new Remove("p"), "`p` is a partition column");
        assertRefused(t.extension("id INT, p DOUBLE"), "the partition column `p` changes its type");
        assertRefused(new Rename("checked", "c"), "'delta.constraints.positive' depends on it");
        assertRefused(new Rename("gone", "g"), "'sink.delete-when' = 'gone' needs the column");
        assertRefused(new Rename("v", "Gone"), "has a column `gone` already");
        assertRefused(new SetKey(List.of("v")), "has the primary key [id], but its source has [v]");
        assertRefused(t.extension("v INT"), "NOT NULL column `id`");
        assertThatThrownBy(() -> t.check(new Remove("v"), Map.of("sink.order-by", "v")))
                .hasMessageContaining("'sink.order-by' = 'v' needs the column");
    }

    @Test
    void theWriterRefusesWhatTheTablesPropertiesForbid() {
        create(
                "a INT, b INT",
                Map.of(
                        "delta.columnMapping.mode", "none",
                        "delta.enableTypeWidening", "false",
                        "delta.enableChangeDataFeed", "true",
                        "delta.appendOnly", "true"));

        assertRefused(new Rename("a", "x"), "'delta.columnMapping.mode' = 'name'");
        assertRefused(new Remove("a"), "'delta.columnMapping.mode' = 'name'");
        assertRefused(t.extension("`a b` INT"), "delta.columnMapping.mode");
        assertRefused(t.extension("a BIGINT"), "'delta.enableTypeWidening' = 'true' to widen it.");
        assertRefused(t.extension("_change_type STRING"), "_change_type");
        assertRefused(t.extension("c INT", 1), "is append-only");
        assertRefused(new Alteration.Truncate(null), "is append-only");
        assertRefused(new Alteration.Drop(), "is append-only");
    }

    @Test
    void theWriterRefusesToDropAClusteringColumnAndToFillWhatCannotBeWritten() {
        Metadata metadata = MirroredTable.definition("a INT, b INT", Map.of());
        String physical = metadata.columns().physicalSchema().names().get(0);
        new RawLog(folder)
                .commit(
                        new Protocol(
                                3,
                                7,
                                Set.of("columnMapping", "typeWidening"),
                                Set.of(
                                        "columnMapping",
                                        "typeWidening",
                                        "clustering",
                                        "domainMetadata")),
                        metadata,
                        DomainMetadata.of(
                                Clustering.DOMAIN,
                                "{\"clusteringColumns\":[[\"" + physical + "\"]]}"));
        t = MirroredTable.of(TableRef.at(folder.toString()));

        assertRefused(new Remove("a"), "`a` is a clustering column");
        assertRefused(
                t.extension("at TIMESTAMP(3)", LocalDateTime.of(400_000, 1, 1, 0, 0)), "`at`");
        t.alter(new Remove("b"));
    }

    @Test
    void aNewKeyMustBeUniqueAndNotNullAlsoInFilesThatAreNotCommitted() {
        create("id INT, v INT", Map.of());
        t.table().append(Row.of(1, 7), Row.of(2, 7));
        SetKey key = new SetKey(List.of("ID"));

        assertThatThrownBy(() -> checkUniqueWith(key, Row.of(2, 8)))
                .hasMessageContaining("the same key");
        assertThatThrownBy(() -> checkUniqueWith(key, Row.of(null, 8)))
                .hasMessageContaining("a null in `ID`");
        assertThatThrownBy(() -> t.commit(new SetKey(List.of("v"))))
                .hasMessageContaining("the same key");
        checkUniqueWith(key, Row.of(3, 8));
        t.alter(key);

        assertThat(PrimaryKey.storedIn(t.ref(), t.metadata()).columns()).containsExactly("id");
        assertThat(t.metadata().configuration())
                .containsEntry("delta.enableDeletionVectors", "true");
        assertThat(t.check(key, Map.of())).isEqualTo(t.metadata());
    }

    private void checkUniqueWith(SetKey key, Row pending) {
        List<AddFile> files = new ArrayList<>(t.table().files());
        files.addAll(t.table().write(List.of(pending)));
        AlteredMetadata.checkUnique(t.table().log(), t.check(key, Map.of()), key.columns(), files);
    }

    private void create(String columns, Map<String, String> properties, String... partitionBy) {
        t = MirroredTable.create(folder, columns, properties, partitionBy);
    }

    private void assertRefused(Alteration alteration, String cause) {
        assertThatThrownBy(() -> t.check(alteration, Map.of()))
                .hasMessageContainingAll(folder.toString(), cause);
    }
}
