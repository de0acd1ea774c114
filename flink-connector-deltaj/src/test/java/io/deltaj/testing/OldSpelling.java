package io.deltaj.testing;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.testing.TestTables.Table;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Makes and finds paths as the first release spelled them, with {@code ü} percent-encoded. */
public final class OldSpelling {
    private OldSpelling() {}

    /** Respells Zürich's folder in all commits of a table that has no checkpoint yet. */
    public static Table respell(Table table) throws IOException {
        table.log().awaitMaintenance();
        try (Stream<Path> log = Files.list(Path.of(table.log().root().path(), "_delta_log"))) {
            for (Path commit : log.filter(file -> file.toString().endsWith(".json")).toList()) {
                String text = Files.readString(commit);
                if (text.contains("Zürich/")) {
                    Files.writeString(commit, text.replace("Zürich/", "Z%C3%BCrich/"));
                }
            }
        }
        return TestTables.open(table.path());
    }

    /** Returns the live files that Spark's VACUUM would delete. */
    public static List<AddFile> endangered(Object table) {
        DeltaLog log = DeltaLog.forTable(table.toString());
        return log.update().getAllFiles().stream()
                .filter(file -> PathSpelling.isLostToSparkVacuum(log.root(), file))
                .toList();
    }
}
