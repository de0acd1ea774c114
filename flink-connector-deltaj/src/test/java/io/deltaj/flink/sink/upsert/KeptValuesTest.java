package io.deltaj.flink.sink.upsert;

import static io.deltaj.flink.sink.People.change;
import static io.deltaj.flink.sink.People.delete;
import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sink.LogFollower;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.Rejections;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A change that leaves a column out keeps that column's stored value. */
class KeptValuesTest extends SinkFixture {
    private LogFollower log;

    private LogFollower follow(String... options) throws IOException {
        log = new LogFollower(path, People.COLUMNS, options);
        return log;
    }

    @AfterEach
    void stop() throws Exception {
        log.close();
    }

    private static RowData update(Object... values) {
        return change(RowKind.UPDATE_AFTER, values);
    }

    private List<String> people() {
        return People.people(table);
    }

    @Test
    void theNamedColumnStaysAnotherNullIsStoredAndTheFeedHasBothImages() throws Exception {
        People.create(path, People.CHANGE_FEED).append(Row.of(1, "oslo", 1), Row.of(2, "oslo", 2));

        follow().write(1, update(1, null, 5), "city")
                .write(2, update(2, null, null), "v")
                .checkpoint();

        assertThat(table.rows())
                .containsExactlyInAnyOrder(Row.of(1, "oslo", 5), Row.of(2, null, 2));
        assertThat(People.lastChanges(table))
                .containsExactlyInAnyOrder("-U 1:oslo:1", "+U 1:oslo:5", "-U 2:oslo:2", "+U 2::2");
    }

    @Test
    void nestedAndNotNullValuesAreKeptThroughARewriteAndAChangedKey() throws Exception {
        String columns =
                "id INT, v INT, bits BYTES%s, tags ARRAY<STRING>, doc ROW<a MAP<STRING, DECIMAL(30, 2)>>";
        Row doc = Row.of(Map.of("x", new BigDecimal("1.50")));
        TestTables.create(
                        path,
                        columns.formatted(" NOT NULL"),
                        Map.of(
                                "delta.enableDeletionVectors",
                                "true",
                                "delta.columnMapping.mode",
                                "id"))
                .append(Row.of(1, 1, new byte[] {7}, new String[] {"a", null}, doc));
        log = new LogFollower(path, columns.formatted(""));

        log.write(1, update(1, 2, null, null, null), "bits", "tags", "doc")
                .write(2, change(RowKind.DELETE, 1, null, null, null, null))
                .write(2, put(2, 3, null, null, null), "bits", "tags", "doc")
                .barrier();
        Rejections.constrain(path, "small", "v < 100");
        log.commit();

        assertThat(table.rows())
                .containsExactly(Row.of(2, 3, new byte[] {7}, new String[] {"a", null}, doc));
    }

    @Test
    void aRenamedColumnIsStillKept() throws Exception {
        TestTables.create(
                        path,
                        People.COLUMNS,
                        Map.of(
                                "delta.enableDeletionVectors",
                                "true",
                                "delta.columnMapping.mode",
                                "name"))
                .append(Row.of(1, "oslo", 1));
        follow().write(1, update(1, null, 2), "city").barrier();

        table.delete(row -> true);
        table.append(Row.of(1, "rome", 1));
        table.alter(
                metadata -> {
                    StructType old = metadata.schema();
                    return metadata.withSchema(
                            StructType.of(old.get(0), old.get(1).withName("town"), old.get(2)));
                });
        log.commit();

        assertThat(people()).containsExactly("1:rome:2");
    }

    @Test
    void aValueThatAnotherEngineStoresBeforeTheCommitIsTheOneThatStays() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1), Row.of(2, "oslo", 1));
        follow().write(1, put(3, "oslo", 1)).write(2, delete(2));
        log.write(3, update(1, null, 2), "city").write(4, update(3, null, 2), "city").barrier();

        table.delete(row -> true);
        table.append(Row.of(1, "rome", 1), Row.of(2, "rome", 1), Row.of(3, "rome", 1));
        log.commit();

        assertThat(people()).containsExactly("1:rome:2", "3:oslo:2");
    }

    @Test
    void aRowThatAnotherEngineDeletesBeforeTheCommitDoesNotBlockIt() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1));
        follow().write(1, update(1, null, 2), "city")
                .write(2, update(1, null, 3), "city")
                .barrier();

        table.delete(row -> true);
        log.commit();

        assertThat(people()).containsExactly("1:oslo:3");
    }

    @Test
    void withoutAStoredRowTheWriterFails() throws Exception {
        People.create(path);
        follow().write(1, put(1, "oslo", 1)).checkpoint().dropCaches();
        log.write(2, update(7, null, 2), "city");

        assertThatThrownBy(log::barrier)
                .hasMessageContainingAll(
                        "calls",
                        "key (id = 7)",
                        "`city`",
                        "REPLICA IDENTITY FULL",
                        "new snapshot of it. To keep");
    }

    @Test
    void underRejectOnlyTheRowsWithoutValuesOrAgainstAConstraintAreSetAside() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1), Row.of(2, "rome", 1));
        Rejections.constrain(path, "small", "city = 'rome' OR v < 5");
        follow("sink.on-bad-row", "reject");

        for (int id = 1; id <= 3; id++) {
            log.write(id, update(id, null, 9), "city");
        }
        log.checkpoint();

        assertThat(people()).containsExactly("1:oslo:1", "2:rome:9");
        assertThat(Rejections.values(path, "id")).containsExactly(1, 3);
    }

    @Test
    void anUpdateThatIsDeliveredAgainAfterItsDeleteIsLeftOut() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1));
        follow().write(1, update(1, null, 2), "city").write(2, delete(1)).checkpoint();

        log.write(1, update(1, null, 2), "city").checkpoint().write(2, delete(1)).restart();
        log.write(1, update(1, null, 2), "city").write(2, delete(1)).checkpoint();

        assertThat(people()).isEmpty();
        assertThatThrownBy(log.write(3, update(1, null, 3), "city")::barrier)
                .hasMessageContaining("(id = 1)");
    }

    @Test
    void swappedKeysTakeTheirValuesAlongAlsoWhenTheSwapIsDeliveredAgain() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1), Row.of(2, "rome", 2));
        follow();

        for (int delivery = 0; delivery < 2; delivery++) {
            log.write(1, delete(1)).write(1, put(3, null, 1), "city");
            log.write(2, delete(2)).write(2, put(1, null, 2), "city");
            log.write(3, delete(3)).write(3, put(2, null, 1), "city").checkpoint();

            assertThat(people()).containsExactly("1:rome:2", "2:oslo:1");
        }
    }

    @Test
    void aChangedKeyFindsItsValuesAcrossACheckpointBeforeAnyValueWasKept() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1), Row.of(2, "oslo", 2));
        follow().write(1, update(2, "rome", 2)).write(2, delete(1)).write(3, delete(2));
        log.write(4, put(1, "bern", 9)).checkpoint();

        log.write(2, put(11, null, 1), "city").write(3, put(12, null, 2), "city").checkpoint();

        assertThat(people()).containsExactly("11:oslo:1", "12:rome:2", "1:bern:9");
    }

    @Test
    void everyKeyOfATableMayChangeWithAllDeletesAheadOfTheCreates() throws Exception {
        int rows = 5000;
        TestTables.create(path, People.COLUMNS, TestTables.DELETION_VECTORS)
                .append(
                        IntStream.range(0, rows)
                                .mapToObj(id -> Row.of(id, "city" + id, id))
                                .toList());
        follow();

        for (int shift = 1; shift <= 3; shift++) {
            for (int v = 0; v < rows; v++) {
                log.write(shift * rows + v, delete(v + shift - 1));
            }
            if (shift > 1) {
                log.checkpoint();
            }
            for (int v = 0; v < rows; v++) {
                log.write(shift * rows + v, put(v + shift, null, v), "city");
            }
            log.checkpoint();
        }

        assertThat(Set.copyOf(table.rows()))
                .isEqualTo(
                        IntStream.range(0, rows)
                                .mapToObj(v -> Row.of(v + 3, "city" + v, v))
                                .collect(Collectors.toSet()));
    }

    @Test
    void aRestoreBeforeTheCommitDecidesWhichValueStays() throws Exception {
        long first = People.create(path).append(Row.of(1, "oslo", 1));
        follow().write(1, update(1, "rome", 2)).checkpoint();
        log.write(2, update(1, null, 3), "city").barrier();

        OtherEngine.restoreTo(table, first);
        log.commit();

        assertThat(people()).containsExactly("1:oslo:3");
    }

    @Test
    void aCreateIsABadRowIfItsDeleteComesACheckpointLaterOrSharesItsPlaceWithAnother()
            throws Exception {
        People.create(path)
                .append(Row.of(1, "oslo", 1), Row.of(2, "rome", 1), Row.of(3, "bern", 1));
        follow("sink.on-bad-row", "reject");

        log.write(1, put(11, null, 1), "city").checkpoint().write(1, delete(1));
        log.write(2, delete(2)).write(2, delete(3)).write(2, put(12, null, 1), "city").checkpoint();

        assertThat(people()).isEmpty();
        assertThat(Rejections.values(path, "id")).containsExactly(11, 12);
        assertThat(Rejections.of(path).lines()).allMatch(line -> line.contains("one partition"));
    }

    @Test
    void bothHalvesOfAnUpdateMayArriveEvenAroundACheckpoint() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1));
        RowData before = change(RowKind.UPDATE_BEFORE, 1, null, null);

        follow().write(1, before).write(1, update(1, null, 2), "city").checkpoint();
        log.write(2, before).checkpoint().write(2, update(1, null, 3), "city").checkpoint();

        assertThat(people()).containsExactly("1:oslo:3");
    }

    @ParameterizedTest
    @CsvSource({"replace, 1:oslo:7", "partial, 1:oslo:7", "first, 1:oslo:3"})
    void anOrderedRuleChoosesAmongRowsThatKeepValues(String merge, String winner) throws Exception {
        People.create(path).append(Row.of(1, "oslo", 5), Row.of(2, "rome", 5));
        follow("sink.merge", merge, "sink.order-by", "v").write(1, put(3, "bern", 1)).flush();

        log.write(2, update(1, null, 7), "city").write(3, update(1, null, 3), "city");
        log.write(4, change(RowKind.DELETE, 2, null, 6)).write(4, put(4, null, 6), "city");
        log.write(5, update(2, null, 4), "city").barrier();
        Rejections.constrain(path, "small", "v < 100");
        log.commit();

        assertThat(people()).containsExactly(winner, "3:bern:1", "4:rome:6");
    }

    @Test
    void aConditionDeletesSuchARowUnlessItReadsAValueThatIsLeftOut() throws Exception {
        People.create(path).append(Row.of(1, "oslo", 1), Row.of(2, "rome", 1));
        follow("sink.delete-when", "v IS NULL")
                .write(1, update(1, null, null), "city")
                .checkpoint();

        assertThat(people()).containsExactly("2:rome:1");
        assertThatThrownBy(() -> log.write(2, update(2, "bern", null), "v"))
                .hasMessageContainingAll("sink.delete-when", "leaves out the value of `v`");
    }
}
