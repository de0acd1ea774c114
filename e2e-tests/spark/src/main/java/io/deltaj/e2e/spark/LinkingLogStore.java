package io.deltaj.e2e.spark;

import io.delta.storage.HDFSLogStore;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Iterator;
import java.util.UUID;

/**
 * Commits on local disk by a hard link, as deltaj does. Spark's own store checks that a version is
 * free and then renames, which can overwrite the commit of a job that runs beside it.
 */
public final class LinkingLogStore extends HDFSLogStore {
    public LinkingLogStore(Configuration configuration) {
        super(configuration);
    }

    @Override
    public void write(
            Path path, Iterator<String> actions, Boolean overwrite, Configuration configuration)
            throws IOException {
        if (overwrite) {
            super.write(path, actions, true, configuration);
            return;
        }
        var target = java.nio.file.Path.of(path.toUri().getPath());
        var staged = target.resolveSibling("." + UUID.randomUUID() + ".tmp");
        try {
            Iterable<String> lines = () -> actions;
            Files.write(staged, lines);
            Files.createLink(target, staged);
        } finally {
            Files.deleteIfExists(staged);
        }
    }
}
