package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Programs;

import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

class BundleIT {
    @Test
    void holdsNoUnrelocatedClassButTheNativeCodecs() throws Exception {
        try (ZipFile bundle = new ZipFile(Programs.bundle().toFile())) {
            List<String> names = bundle.stream().map(ZipEntry::getName).toList();

            assertThat(names)
                    .contains(
                            "io/deltaj/log/DeltaLog.class",
                            "META-INF/services/org.apache.flink.table.factories.Factory");
            assertThat(names.stream().filter(name -> name.endsWith(".class")))
                    .allMatch(
                            name ->
                                    name.matches(
                                            "(io/deltaj|org/xerial/snappy|com/github/luben/zstd)/.*"));
        }
    }
}
