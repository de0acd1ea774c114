package io.deltaj.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Corpus;

import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

class CorpusLogTest {
    private static final Map<String, String> CAUSES =
            Map.of(
                    "golden/deltalog-invalid-protocol-version", "99",
                    "golden/deltalog-state-reconstruction-from-checkpoint-missing-metadata",
                            "no metaData action",
                    "golden/deltalog-state-reconstruction-from-checkpoint-missing-protocol",
                            "no protocol action",
                    "golden/deltalog-state-reconstruction-without-metadata", "no metaData action",
                    "golden/deltalog-state-reconstruction-without-protocol", "no protocol action",
                    "golden/no-delta-log-folder", "_delta_log",
                    "golden/versions-not-contiguous", "Version 1 ");

    @TestFactory
    Stream<DynamicTest> brokenTablesAreRefusedWithPathAndCause() {
        return Corpus.reads("error").stream()
                .map(
                        read ->
                                dynamicTest(
                                        read.name(),
                                        () ->
                                                assertThatThrownBy(
                                                                () ->
                                                                        DeltaLog.forTable(
                                                                                        read.table()
                                                                                                .toString())
                                                                                .update()
                                                                                .requireTable())
                                                        .isInstanceOf(DeltaException.class)
                                                        .hasMessageContainingAll(
                                                                read.table().toString(),
                                                                CAUSES.get(read.name()))));
    }

    @TestFactory
    Stream<DynamicTest> liveFilesAreOnDiskAndActionsSurviveTheirJson() {
        return Corpus.reads("snapshot").stream()
                .map(Corpus.Read::name)
                .distinct()
                .map(name -> dynamicTest(name, () -> check(Corpus.table(name))));
    }

    private static void check(Path table) {
        DeltaLog log = DeltaLog.forTable(table.toString());
        for (AddFile file : log.update().getAllFiles()) {
            assertThat(Path.of(log.root().resolveUri(file.path()).path())).hasSize(file.size());
        }
        for (VersionLog commit : log.getChanges(0, false).toList()) {
            for (Action action : commit.getActions()) {
                assertThat(ActionJson.parse(ActionJson.toJson(action))).isEqualTo(action);
            }
        }
    }
}
