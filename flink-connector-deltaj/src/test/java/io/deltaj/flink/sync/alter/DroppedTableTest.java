package io.deltaj.flink.sync.alter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.catalog.DatabaseEntry;
import io.deltaj.catalog.TableName;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.directory.CatalogOptions;
import io.deltaj.flink.directory.TableCreation;
import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.storage.Location;
import io.deltaj.testing.FakeGlue;
import io.deltaj.testing.FakeUnity;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.MirroredTable;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

class DroppedTableTest {
    private static final TableName NAME = new TableName("shop", "t");

    private final FaultyStorage storage = new FaultyStorage();
    @TempDir Path folder;
    private TableDirectory directory;

    @Test
    void aDropIsFinishedAfterACrashAtAnyDeletion() {
        use(Map.of("warehouse", storage.path(folder)));
        int crashes = 0;
        for (boolean crashed = true; crashed; crashes++) {
            String id = dropped(null).metadata().id();
            AtomicInteger allowed = new AtomicInteger(crashes);
            storage.before(
                    call -> {
                        if (call.op() == Op.DELETE && allowed.getAndDecrement() <= 0) {
                            throw new IOException("crash");
                        }
                    });
            try {
                crashed = !DroppedTable.finish(directory, NAME, id);
            } catch (DeltaException e) {
                assertThat(e).hasMessageContaining("crash");
            }
            storage.heal();

            assertThat(DroppedTable.finish(directory, NAME, id)).isTrue();
            assertThat(Folders.sizes(folder).keySet()).noneMatch(file -> file.contains("/t/"));
        }
        assertThat(crashes).isGreaterThan(6);
    }

    @Test
    void theFilesGoEvenIfTheNameWentBeforeACrash() {
        try (FakeGlue glue = new FakeGlue()) {
            use(FakeGlue.options(glue.endpoint(), storage.path(folder)));
            String neighbour = directory.locate("shop", "t", null).location().toString();
            TestTables.create(neighbour, "other INT").log().awaitMaintenance();
            MirroredTable t = dropped(null);
            String id = t.metadata().id();
            storage.before(FaultyStorage.failOnce(Op.DELETE, ".json"));

            assertThatThrownBy(() -> DroppedTable.finish(directory, NAME, id))
                    .hasMessageContaining("Injected");
            assertThat(directory.find("shop", "t")).isEmpty();
            assertThat(DroppedTable.finish(directory, NAME, id)).isTrue();

            assertThat(Path.of(t.ref().location().path())).hasFileName("t-2").doesNotExist();
            assertThat(TestTables.open(neighbour).log().tableExists()).isTrue();
        }
    }

    @Test
    void aTableStaysIfItIsInUseAgain() {
        use(Map.of("warehouse", storage.path(folder)));
        MirroredTable t = dropped(null);
        String id = t.metadata().id();
        assertThat(DroppedTable.finish(directory, NAME, "another id")).isFalse();
        storage.before(FaultyStorage.failOnce(Op.DELETE, ".parquet"));
        assertThatThrownBy(() -> DroppedTable.finish(directory, NAME, id))
                .hasMessageContaining("Injected");

        t.table().append(Row.of(5));
        assertThat(DroppedTable.finish(directory, NAME, id))
                .as("with another writer's rows")
                .isFalse();
        t.alter(new Alteration.Recreate(MirroredTable.definition("name STRING", Map.of())));
        assertThat(DroppedTable.finish(directory, NAME, id)).as("created again").isFalse();

        assertThat(t.metadata().schema().names()).containsExactly("name");
    }

    @Test
    void anExternalTableLosesOnlyItsName() {
        use(Map.of("warehouse", folder.resolve("warehouse").toString()));
        MirroredTable t = dropped(Location.parse(folder.resolve("outside").toString()));

        assertThat(DroppedTable.finish(directory, NAME, t.metadata().id())).isTrue();

        assertThat(directory.find("shop", "t")).isEmpty();
        assertThat(t.table().rows(1)).containsExactly(Row.of(1));
        assertThat(create(null).table().files()).isEmpty();
    }

    @Test
    void aTableThatUnityManagesIsAlteredRecreatedAndDropped() {
        try (FakeUnity unity = new FakeUnity(folder.toUri().toString())) {
            use(unity.options());
            MirroredTable t = dropped(null);

            t.alter(new Alteration.Recreate(MirroredTable.definition("a STRING, b INT", Map.of())));
            t.table().append(Row.of("x", 1));
            t.alter(t.extension("a STRING, b BIGINT, c INT", null, null, 3));
            t.alter(new Alteration.Rename("b", "n"));
            t.alter(new Alteration.Remove("a"));
            assertThat(t.table().rows()).containsExactly(Row.of(1L, 3));
            assertThat(unity.load("shop", "t").findValue("columns").findValuesAsText("name"))
                    .containsExactly("n", "c");
            t.alter(new Alteration.Drop());
            String id = t.metadata().id();

            assertThat(DroppedTable.finish(directory, NAME, id)).isTrue();
            assertThat(DroppedTable.finish(directory, NAME, id)).isTrue();
            assertThat(create(null).metadata().id()).isNotEqualTo(id);
        }
    }

    private void use(Map<String, String> options) {
        directory = CatalogOptions.parse("The test", options).directory();
        directory.metastore().createDatabase(new DatabaseEntry("shop", null, Map.of()));
    }

    private MirroredTable create(Location path) {
        TableRef place = directory.locate("shop", "t", path);
        assertThat(TableCreation.create(place, () -> MirroredTable.definition("id INT", Map.of())))
                .isTrue();
        return MirroredTable.of(directory.find("shop", "t").orElseThrow());
    }

    private MirroredTable dropped(Location path) {
        MirroredTable t = create(path);
        t.table().append(Row.of(1));
        t.alter(new Alteration.Drop());
        return t;
    }
}
