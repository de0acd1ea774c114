package io.deltaj.flink.offset;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.upkeep.ConsumerFiles;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Stores the consumers of one table. Each consumer has a JSON file with its offset, and an owner
 * file that names the job run which may write that offset.
 */
@Internal
public final class ConsumerStore {
    /** The folder of the consumers' files, relative to the table's root. */
    public static final String DIRECTORY = ConsumerFiles.DIRECTORY;

    private static final String OWNER_SUFFIX = ".owner";
    private static final int MAX_OWNER_BYTES = 1024;

    private final Storage storage;
    private final Location root;

    public ConsumerStore(Storage storage, Location root) {
        this.storage = storage;
        this.root = root;
    }

    /**
     * Returns all consumers, ordered by id. A file that cannot be read is an error, never skipped.
     */
    public List<RegisteredConsumer> list() {
        List<RegisteredConsumer> consumers = new ArrayList<>();
        try {
            for (var file : ConsumerFiles.list(storage, root).entrySet()) {
                load(file.getKey(), file.getValue()).ifPresent(consumers::add);
            }
        } catch (IOException | UncheckedIOException e) {
            throw failed("list its consumers", e);
        }
        return consumers;
    }

    public Optional<RegisteredConsumer> read(String id) {
        try {
            Optional<FileStatus> file = storage.status(fileOf(id));
            return file.isEmpty() ? Optional.empty() : load(id, file.get());
        } catch (IOException e) {
            throw failed("read the offset of consumer '" + id + "'", e);
        }
    }

    public void write(String id, StoredOffset offset) {
        byte[] content = (offset.toJson() + '\n').getBytes(UTF_8);
        if (content.length > StoredOffset.MAX_LENGTH) {
            throw TableError.in(
                            root,
                            "the offset of consumer '%s' is over the limit of %d bytes, because a file's path is that long",
                            id,
                            StoredOffset.MAX_LENGTH)
                    .remedy("Rewrite the file under a shorter path");
        }
        put(id, fileOf(id), content);
    }

    /**
     * Records {@code owner} as the only writer of a consumer's offset, replacing any earlier owner.
     */
    public void claim(String id, String owner) {
        put(id, fileOf(id, OWNER_SUFFIX), owner.getBytes(UTF_8));
    }

    /** Returns the consumer's owner, or nothing if the consumer was dropped or never claimed. */
    public Optional<String> owner(String id) {
        try (InputStream in = storage.read(fileOf(id, OWNER_SUFFIX))) {
            return Optional.of(new String(in.readNBytes(MAX_OWNER_BYTES), UTF_8));
        } catch (NoSuchFileException unclaimed) {
            return Optional.empty();
        } catch (IOException e) {
            throw failed("read the owner of consumer '" + id + "'", e);
        }
    }

    private void put(String id, Location file, byte[] content) {
        try {
            storage.put(file, content);
        } catch (IOException e) {
            throw failed("store the offset of consumer '" + id + "'", e);
        }
    }

    /** Deletes a consumer, even a damaged one, and returns whether it existed. */
    public boolean drop(String id) {
        try {
            boolean existed = storage.status(fileOf(id)).isPresent();
            storage.delete(List.of(fileOf(id), fileOf(id, OWNER_SUFFIX)));
            return existed;
        } catch (IOException e) {
            throw failed("drop consumer '" + id + "'", e);
        }
    }

    private Optional<RegisteredConsumer> load(String id, FileStatus file) throws IOException {
        try (InputStream in = storage.read(file.location())) {
            String text = new String(in.readNBytes(StoredOffset.MAX_LENGTH + 1), UTF_8);
            return Optional.of(
                    new RegisteredConsumer(
                            id, StoredOffset.fromJson(text), file.modificationTime()));
        } catch (NoSuchFileException dropped) {
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            throw TableError.in(
                            root,
                            "the file %s of consumer '%s' is damaged. %s",
                            file.location(),
                            id,
                            e.getMessage())
                    .remedy("Remove it with sys.drop_consumer");
        }
    }

    private Location fileOf(String id) {
        return fileOf(id, ConsumerFiles.SUFFIX);
    }

    private Location fileOf(String id, String suffix) {
        if (!ConsumerFiles.isId(id)) {
            throw TableError.in(root, "'%s' cannot name a consumer", id)
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "Use up to 128 letters, digits, dots, dashes and underscores, starting with a letter or digit");
        }
        return root.child(DIRECTORY).child(id + suffix);
    }

    private DeltaException failed(String action, Exception cause) {
        return TableError.in(root, "cannot %s (%s)", action, cause)
                .causedBy(cause)
                .remedy("Check access to %s", root.child(DIRECTORY));
    }
}
