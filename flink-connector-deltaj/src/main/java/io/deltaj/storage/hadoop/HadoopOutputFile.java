package io.deltaj.storage.hadoop;

import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.hadoop.FileSystems.Lease;

import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.viewfs.ViewFileSystem;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.UUID;

/** A file of a Hadoop file system, written in place or renamed into it. */
final class HadoopOutputFile extends OutputFile {
    private final Lease lease;
    private final FileSystem files;
    private final Location location;
    private final Path target;
    private final Path written;
    private final FSDataOutputStream out;
    private long position;
    private boolean finished;

    private HadoopOutputFile(Lease lease, Location location, Location written) throws IOException {
        this.lease = lease;
        this.files = lease.files();
        this.location = location;
        this.target = HadoopStorage.pathOf(location);
        this.written = HadoopStorage.pathOf(written);
        try {
            this.out = files.create(this.written, false);
        } catch (IOException | RuntimeException e) {
            lease.close();
            throw e;
        }
    }

    static OutputFile inPlace(Lease lease, Location location) throws IOException {
        return new HadoopOutputFile(lease, location, location);
    }

    static OutputFile replacing(Lease lease, Location location) throws IOException {
        return new HadoopOutputFile(
                lease, location, location.parent().child("." + UUID.randomUUID() + ".tmp"));
    }

    @Override
    public Location location() {
        return location;
    }

    @Override
    public long position() {
        return position;
    }

    @Override
    public void write(int b) throws IOException {
        try {
            out.write(b);
        } catch (IOException e) {
            throw named(e);
        }
        position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            out.write(bytes, offset, length);
        } catch (IOException e) {
            throw named(e);
        }
        position += length;
    }

    @Override
    public FileStatus finish() throws IOException {
        try {
            out.close();
        } catch (IOException e) {
            throw named(e);
        }
        if (!written.equals(target)) {
            renameOverTarget();
        }
        finished = true;
        try (lease) {
            return HadoopStorage.statusOf(location, files.getFileStatus(target));
        }
    }

    /**
     * Renames over an existing file. It avoids {@link FileContext} where it can: on most stores
     * that starts a second client, which cannot be closed, and is still not atomic.
     */
    private void renameOverTarget() throws IOException {
        if (files instanceof ViewFileSystem) {
            // On a view file system, only FileContext reaches the atomic rename of the underlying
            // store.
            FileContext.getFileContext(target.toUri(), files.getConf())
                    .rename(written, target, Options.Rename.OVERWRITE);
        } else if (!renameAtomically()) {
            // Readers may find no file for a moment, but never half of one.
            files.delete(target, false);
            if (!files.rename(written, target)) {
                throw new IOException("Cannot rename " + written + " to " + target);
            }
        }
    }

    /** Returns false unless the file system makes its overwriting rename public, as HDFS does. */
    private boolean renameAtomically() throws IOException {
        try {
            files.getClass()
                    .getMethod("rename", Path.class, Path.class, Options.Rename[].class)
                    .invoke(
                            files,
                            written,
                            target,
                            new Options.Rename[] {Options.Rename.OVERWRITE});
            return true;
        } catch (NoSuchMethodException | IllegalAccessException none) {
            return false;
        } catch (InvocationTargetException e) {
            throw new IOException("Cannot rename " + written + " to " + target, e.getCause());
        }
    }

    @Override
    public void close() throws IOException {
        if (!finished) {
            finished = true;
            try (lease) {
                try {
                    out.close();
                } finally {
                    files.delete(written, false);
                }
            }
        }
    }
}
