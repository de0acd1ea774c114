package io.deltaj.storage;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.deltaj.common.DeltaException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;

/** A local file that is synced, with its folder, before it counts as written. */
final class LocalOutputFile extends OutputFile {
    private static final int BUFFER_SIZE = 16 * 1024;
    private static final int OPEN_ATTEMPTS = 4;

    /** How the bytes get their final name. */
    enum Publish {
        IN_PLACE,
        RENAME,
        /**
         * A hard link fails if the name is taken. With a rename, two racing writers could both
         * succeed.
         */
        LINK
    }

    private final Location location;
    private final Publish publish;
    private final Path target;
    private final Path directory;
    private final Path written;
    private final FileChannel channel;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_SIZE);
    private long position;
    private boolean finished;

    LocalOutputFile(Location location, Publish publish) throws IOException {
        this.location = location;
        this.publish = publish;
        this.target = LocalStorage.pathOf(location);
        this.directory = LocalStorage.pathOf(location.parent());
        this.written =
                publish == Publish.IN_PLACE
                        ? target
                        : directory.resolve("." + UUID.randomUUID() + ".tmp");
        this.channel = open(directory, written);
    }

    /**
     * Retries, because a vacuum may remove the new, empty folder before the file is created in it.
     */
    private static FileChannel open(Path directory, Path file) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                createDirectories(directory);
                return FileChannel.open(file, CREATE_NEW, WRITE);
            } catch (NoSuchFileException e) {
                if (attempt == OPEN_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** Creates folders and syncs them, so that they survive a power cut along with their files. */
    static void createDirectories(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent == null || Files.isDirectory(directory)) {
            return;
        }
        createDirectories(parent);
        try {
            Files.createDirectory(directory);
        } catch (FileAlreadyExistsException e) {
            if (!Files.isDirectory(directory)) {
                throw new NotDirectoryException(directory.toString());
            }
        }
        sync(parent);
    }

    private static void sync(Path directory) throws IOException {
        try (FileChannel folder = FileChannel.open(directory)) {
            folder.force(true);
        } catch (IOException e) {
            throw named(directory, e);
        }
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
        if (!buffer.hasRemaining()) {
            drainBuffer();
        }
        buffer.put((byte) b);
        position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (length > buffer.remaining()) {
            drainBuffer();
        }
        if (length <= buffer.remaining()) {
            buffer.put(bytes, offset, length);
        } else {
            transfer(bytes, offset, length);
        }
        position += length;
    }

    private void drainBuffer() throws IOException {
        transfer(buffer.array(), 0, buffer.position());
        buffer.clear();
    }

    private void transfer(byte[] bytes, int offset, int length) throws IOException {
        int done = 0;
        while (done < length) {
            int step = Math.min(length - done, LocalInputFile.MAX_TRANSFER);
            try {
                done += channel.write(ByteBuffer.wrap(bytes, offset + done, step));
            } catch (IOException e) {
                throw named(e);
            }
        }
    }

    @Override
    public FileStatus finish() throws IOException {
        drainBuffer();
        try {
            // A network file system may not report a full disk before this sync.
            channel.force(true);
            channel.close();
        } catch (IOException e) {
            throw named(e);
        }
        long modified = Files.getLastModifiedTime(written).toMillis();
        if (publish == Publish.RENAME) {
            Files.move(written, target, StandardCopyOption.ATOMIC_MOVE);
        } else if (publish == Publish.LINK) {
            link();
            Files.deleteIfExists(written);
        }
        sync(directory);
        finished = true;
        return new FileStatus(location, FileStatus.Kind.FILE, position, modified);
    }

    private void link() throws IOException {
        try {
            Files.createLink(target, written);
        } catch (FileAlreadyExistsException | NoSuchFileException e) {
            throw e;
        } catch (FileSystemException | UnsupportedOperationException e) {
            throw new DeltaException(
                    "Cannot commit %s by a hard link: %s. Check that the disk has room and that its file system has hard links. Reach a mounted object store by its own scheme, such as s3://."
                            .formatted(target, e),
                    e);
        }
    }

    @Override
    public void close() throws IOException {
        if (!finished) {
            channel.close();
            Files.deleteIfExists(written);
        }
    }
}
