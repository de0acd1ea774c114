package io.deltaj.storage.hadoop;

import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;

import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.UnsupportedFileSystemException;

import java.io.IOException;
import java.util.UUID;

/** A file of a Hadoop file system, written in place or renamed into it. */
final class HadoopOutputFile extends OutputFile {
    private final FileSystem files;
    private final Location location;
    private final Path target;
    private final Path written;
    private final FSDataOutputStream out;
    private long position;
    private boolean finished;

    private HadoopOutputFile(FileSystem files, Location location, Location written)
            throws IOException {
        this.files = files;
        this.location = location;
        this.target = HadoopStorage.pathOf(location);
        this.written = HadoopStorage.pathOf(written);
        this.out = files.create(this.written, false);
    }

    static OutputFile inPlace(FileSystem files, Location location) throws IOException {
        return new HadoopOutputFile(files, location, location);
    }

    static OutputFile replacing(FileSystem files, Location location) throws IOException {
        return new HadoopOutputFile(
                files, location, location.parent().child("." + UUID.randomUUID() + ".tmp"));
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
        out.write(b);
        position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        out.write(bytes, offset, length);
        position += length;
    }

    @Override
    public FileStatus finish() throws IOException {
        out.close();
        if (!written.equals(target)) {
            renameOverTarget();
        }
        finished = true;
        return HadoopStorage.statusOf(location, files.getFileStatus(target));
    }

    private void renameOverTarget() throws IOException {
        try {
            FileContext.getFileContext(target.toUri(), files.getConf())
                    .rename(written, target, Options.Rename.OVERWRITE);
        } catch (UnsupportedFileSystemException noAtomicOverwrite) {
            // Readers may find no file for a moment, but never half of one.
            files.delete(target, false);
            if (!files.rename(written, target)) {
                throw new IOException(
                        "Cannot rename " + written + " to " + target, noAtomicOverwrite);
            }
        }
    }

    @Override
    public void close() throws IOException {
        if (!finished) {
            finished = true;
            try {
                out.close();
            } finally {
                files.delete(written, false);
            }
        }
    }
}
