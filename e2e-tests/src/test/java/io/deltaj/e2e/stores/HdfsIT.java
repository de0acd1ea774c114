package io.deltaj.e2e.stores;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.Map;

class HdfsIT extends RemoteStoreContract {
    private static MiniDFSCluster hdfs;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        hdfs = new MiniDFSCluster.Builder(new Configuration(), folder.toFile()).build();
    }

    @AfterAll
    static void stop() {
        hdfs.close();
    }

    @Override
    String uri() {
        return hdfs.getURI().toString();
    }

    @Override
    Map<String, String> options() {
        return Map.of("hadoop.dfs.replication", "1");
    }
}
