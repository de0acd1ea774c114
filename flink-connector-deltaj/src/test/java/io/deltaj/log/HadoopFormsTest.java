package io.deltaj.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.RawLog;

import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

class HadoopFormsTest {
    @TempDir Path work;

    @Test
    void hadoopFormsOpenTheSameTableAndHonourTheDefaultFileSystem() {
        Path root = work.resolve("a b%20");
        new RawLog(root).create().appendUntil(1);
        Configuration hadoop = new Configuration(false);

        assertThat(DeltaLog.forTable(hadoop, root.toString()).update().getVersion()).isEqualTo(1);
        assertThat(
                        DeltaLog.forTable(hadoop, new org.apache.hadoop.fs.Path("file:" + root))
                                .getPath())
                .isEqualTo(root.toString());
        hadoop.set("fs.defaultFS", "faulty://store");
        assertThat(DeltaLog.forTable(hadoop, "/calls").getPath()).isEqualTo("faulty://store/calls");
    }
}
