package io.deltaj.log;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Keeps checksums and checkpoints from being written while the folder is deleted. */
abstract class TransactionTestBase {
    private final List<LogOnlyTable> tables = new ArrayList<>();
    @TempDir Path folder;

    LogOnlyTable open(Object path) {
        return track(LogOnlyTable.open(path));
    }

    LogOnlyTable track(LogOnlyTable table) {
        tables.add(table);
        return table;
    }

    LogOnlyTable create(Map<String, String> properties) {
        LogOnlyTable table = open(folder);
        table.commit(LogOnlyTable.definition(properties));
        return table;
    }

    @AfterEach
    void awaitMaintenance() {
        tables.forEach(table -> table.log().awaitMaintenance());
    }
}
