package io.deltaj.flink.maintenance;

import static io.deltaj.testing.Folders.plant;

import io.deltaj.flink.maintenance.vacuum.VacuumResult;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** A table whose log is written by hand, and whose files are old. */
abstract class VacuumFixture {
    static final Duration OLD = Duration.ofDays(20);

    @TempDir Path work;
    Path root;
    RawLog raw;
    DeltaMaintenance table;

    @BeforeEach
    void open() {
        root = work.resolve("t");
        raw = new RawLog(root);
        table = DeltaMaintenance.forTable(root.toString());
    }

    AddFile stored(String path) throws IOException {
        return AddFile.of(path, Map.of(), Files.size(plant(root.resolve(path), OLD)), 1);
    }

    static long ago(int days) {
        return System.currentTimeMillis() - Duration.ofDays(days).toMillis();
    }

    VacuumResult vacuumAll() {
        return table.vacuum().retain(Duration.ZERO).force(true).run();
    }

    /** One file removed ten days ago and one two days ago, each with a change file. */
    void createHistory() throws IOException {
        AddFile early = stored("p=1/early");
        AddFile recent = stored("p=2/recent");
        stored("_change_data/early");
        stored("_change_data/recent");
        raw.create().commit(early, recent, stored("p=2/live"));
        raw.commit(early.remove(ago(10), true), AddCdcFile.of("_change_data/early", Map.of(), 5));
        raw.commit(recent.remove(ago(2), true), AddCdcFile.of("_change_data/recent", Map.of(), 5));
        raw.setTime(0, ago(20)).setTime(1, ago(19)).setTime(2, ago(10)).setTime(3, ago(2));
    }
}
