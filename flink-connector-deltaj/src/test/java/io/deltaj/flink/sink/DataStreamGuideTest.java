package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

@Timeout(120)
class DataStreamGuideTest {

    @Test
    void examplesRunInOrder(@TempDir Path folder) throws Exception {
        TestCluster.useAsDefault();
        List<String> examples =
                DocExamples.page("datastream.md").replace("/data", folder).blocks("java");

        Object osloIds =
                DocExamples.runJava(
                        folder,
                        String.join("", examples) + "return new java.util.TreeSet<>(osloIds);");

        assertThat(osloIds)
                .isEqualTo(
                        LongStream.rangeClosed(1, 50)
                                .map(n -> 2 * n)
                                .boxed()
                                .collect(Collectors.toSet()));
        assertThat(TestTables.open(folder.resolve("calls")).lines())
                .hasSize(50 + 10 + 5)
                .contains("[2,\"Oslo\",null]", "[101,\"Oslo\",2]", "[201,\"Lima\",null]");
        assertThat(TestTables.open(folder.resolve("latest")).lines())
                .containsExactly("[0,\"call 100\"]", "[1,\"call 99\"]");
    }
}
