package io.deltaj.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.parquet.read.ReadOptions;
import io.deltaj.testing.Corpus;

import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

class CorpusFilesTest {

    @TestFactory
    Stream<DynamicTest> filesOfOtherWritersGiveSparksRows() {
        return DynamicTest.stream(
                Corpus.reads("snapshot").stream()
                        .filter(
                                read ->
                                        read.name()
                                                .matches(
                                                        "encodings/.*|golden/(parquet-|type-widening).*"))
                        .filter(read -> read.version() == null),
                Corpus.Read::toString,
                CorpusFilesTest::check);
    }

    private static void check(Corpus.Read read) throws IOException {
        DeltaLog log = DeltaLog.forTable(read.table().toString());
        Snapshot snapshot = log.snapshot();
        List<Object> rows = new ArrayList<>();
        for (AddFile file : snapshot.getAllFiles()) {
            rows.addAll(
                    OurFiles.read(
                            log.storage().open(log.root().resolveUri(file.path())),
                            snapshot.getSchema(),
                            ReadOptions.DEFAULT.withBatchRows(77).withReuseBatches(true)));
        }
        assertThat(OurFiles.lines(rows).stream().sorted().toList()).isEqualTo(read.expectedRows());
    }
}
