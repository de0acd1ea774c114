package io.deltaj.storage.hadoop;

import io.delta.storage.HadoopFileSystemLogStore;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * A user's store that works like those that arbitrate in a database: a version is won by a claim
 * outside the log, and a listing finishes the claims that their writers left.
 */
public final class TwoStepLogStore extends HadoopFileSystemLogStore {
    public TwoStepLogStore(Configuration settings) {
        super(settings);
    }

    @Override
    public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration settings)
            throws IOException {
        List<String> content = new ArrayList<>();
        lines.forEachRemaining(content::add);
        Files.createDirectories(claims(path).toPath());
        Files.write(
                new File(claims(path), path.getName()).toPath(),
                content,
                StandardOpenOption.CREATE_NEW);
        finishClaims(path);
    }

    @Override
    public Iterator<FileStatus> listFrom(Path path, Configuration settings) throws IOException {
        if (claims(path).exists()) {
            finishClaims(path);
        }
        return super.listFrom(path, settings);
    }

    @Override
    public Boolean isPartialWriteVisible(Path path, Configuration settings) {
        return false;
    }

    private static void finishClaims(Path inLog) throws IOException {
        for (File claim : claims(inLog).listFiles()) {
            File entry = new File(inLog.getParent().toUri().getPath(), claim.getName());
            if (!entry.exists()) {
                Files.copy(claim.toPath(), entry.toPath());
            }
        }
    }

    private static File claims(Path inLog) {
        return new File(inLog.getParent().getParent().toUri().getPath(), "claims");
    }
}
