package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.future.UnknownStatement;
import org.apache.flink.table.operations.ddl.DropTableOperation;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

class DropTableTest {
    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    @Test
    void everyWayToDropDeletesTheFolder() throws Exception {
        Catalog catalog = sql.tables().getCatalog("lake").orElseThrow();

        sql.run("CREATE TABLE t (id INT)").run("DROP TABLE t");
        assertThat(folder).doesNotExist();

        sql.run("CREATE TABLE t (id INT)").tables().dropTable("t");
        assertThat(folder).doesNotExist();

        sql.run("CREATE TABLE t (id INT)").tables().dropTable("t", false);
        assertThat(folder).doesNotExist();

        sql.run("CREATE TABLE t (id INT)");
        catalog.dropTable(new ObjectPath("default", "t"), false);
        assertThat(folder).doesNotExist();

        sql.run("CREATE TABLE t (id INT)");
        dropAsOperation();
        assertThat(folder).doesNotExist();

        sql.run("CREATE DATABASE d")
                .run("CREATE TABLE d.t (id INT)")
                .run("DROP DATABASE d CASCADE");
        assertThat(warehouse.resolve("d.db")).doesNotExist();

        sql.run("CREATE DATABASE d").run("CREATE TABLE d.t (id INT)");
        catalog.dropDatabase("d", false, true);
        assertThat(warehouse.resolve("d.db")).doesNotExist();
    }

    @Test
    void aDropFromAnUnknownPartOfFlinkDeletesNothing() {
        Table table = TestTables.create(folder, "id INT");
        table.append(Row.of(1));

        for (Runnable drop :
                List.<Runnable>of(
                        () -> internal().getCatalogManager().dropTable(name(), false),
                        () -> sql.tables().dropTable("t"),
                        this::dropAsOperation)) {
            assertThatThrownBy(() -> UnknownStatement.run(drop))
                    .rootCause()
                    .hasMessageContainingAll("was not dropped", folder.toString(), "atomicity");
        }

        assertThat(TestTables.open(folder).rows()).containsExactly(Row.of(1));
    }

    private void dropAsOperation() {
        internal().executeInternal(new DropTableOperation(name(), false, false));
    }

    private TableEnvironmentInternal internal() {
        return (TableEnvironmentInternal) sql.tables();
    }

    private static ObjectIdentifier name() {
        return ObjectIdentifier.of("lake", "default", "t");
    }
}
