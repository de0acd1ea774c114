package io.deltaj.e2e.stores;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.Sql;
import io.deltaj.testing.StorageContract;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** The storage contract, and the life of a table through SQL, on a real server. */
abstract class RemoteStoreContract extends StorageContract {
    private final String name = UUID.randomUUID().toString();

    abstract String uri();

    abstract Map<String, String> options();

    @Override
    protected Storage storage() {
        return Storage.of(options());
    }

    @Override
    protected Location root() {
        return Location.parse(uri()).child(name);
    }

    /** Returns a session with the catalog {@code remote} on the server. */
    Sql session(Path localWarehouse) {
        String settings =
                options().entrySet().stream()
                        .map(e -> ", '" + e.getKey() + "' = '" + e.getValue() + "'")
                        .collect(Collectors.joining());
        return Sql.batch(localWarehouse)
                .run(
                        "CREATE CATALOG remote WITH ('type' = 'deltaj', 'warehouse' = '%s'%s)",
                        root(), settings);
    }

    @Test
    void tableIsWrittenReadVacuumedAndDropped(@TempDir Path unused) throws Exception {
        Sql sql =
                session(unused)
                        .run("CREATE DATABASE remote.shop")
                        .run("USE remote.shop")
                        .run(
                                "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, city STRING)"
                                        + " PARTITIONED BY (city) WITH ('delta.checkpointInterval' ="
                                        + " '2')")
                        .run("INSERT INTO t VALUES (1, 'a b:c'), (2, '100%'), (3, '100%')")
                        .run("INSERT INTO t VALUES (2, 'a b:c'), (4, 'x+y')")
                        .run("DELETE FROM t WHERE id = 4");
        Location table = root().child("shop.db/t");
        DeltaLog log = DeltaLog.open(table.toString(), options());
        List<AddFile> first = log.getSnapshotForVersionAsOf(1).getAllFiles();

        sql.collect("CALL sys.optimize(table_name => 'shop.t')");
        sql.collect(
                "CALL sys.vacuum(table_name => 'shop.t', dry_run => false, retain_hours => CAST(0"
                        + " AS DOUBLE), force => true)");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1, a b:c", "2, a b:c", "3, 100%");
        assertThat(sql.rows("SHOW TABLES")).containsExactly("t");
        assertThat(first).isNotEmpty();
        for (AddFile replaced : first) {
            assertThat(storage().status(table.resolveUri(replaced.path())))
                    .as(replaced.path())
                    .isEmpty();
        }
        assertThat(storage().status(table.child("_delta_log/_last_checkpoint"))).isPresent();

        sql.run("DROP TABLE t");
        assertThat(storage().isDirectory(table)).isFalse();
        assertThat(sql.rows("SHOW DATABASES")).contains("shop");
    }
}
