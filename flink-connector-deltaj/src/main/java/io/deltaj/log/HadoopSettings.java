package io.deltaj.log;

import io.deltaj.storage.StorageSettings;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

import java.net.URI;
import java.util.HashMap;
import java.util.Map;

/** Turns Hadoop's settings into storage options. It is loaded only by callers that have Hadoop. */
final class HadoopSettings {
    private HadoopSettings() {}

    static Map<String, String> options(Configuration configuration) {
        Map<String, String> options = new HashMap<>();
        for (Map.Entry<String, String> entry : configuration) {
            options.put(
                    StorageSettings.HADOOP_PREFIX + entry.getKey(),
                    configuration.get(entry.getKey(), entry.getValue()));
        }
        return options;
    }

    /** Resolves a path without a scheme against Hadoop's default file system, as Hadoop does. */
    static String qualify(Configuration configuration, String path) {
        URI fallback = FileSystem.getDefaultUri(configuration);
        if (path.isBlank() || "file".equals(fallback.getScheme())) {
            return path;
        }
        Path home = new Path("/user", System.getProperty("user.name"));
        return new Path(path).makeQualified(fallback, home).toString();
    }
}
