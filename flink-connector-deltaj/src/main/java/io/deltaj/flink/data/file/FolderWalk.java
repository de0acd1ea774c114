package io.deltaj.flink.data.file;

import io.deltaj.common.CloseableIterator;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Visits the files below a folder, depth first. A link counts as a file, and is not followed.
 *
 * @param skipped the files to leave out, and the folders not to enter
 */
@Internal
public record FolderWalk(Storage storage, Filter skipped) {
    /** A test of a file or folder, which may call the storage. */
    @FunctionalInterface
    public interface Filter {
        boolean test(FileStatus entry) throws IOException;
    }

    /** Returns the first matching file, and lists no further. */
    Optional<Location> find(Location folder, Predicate<FileStatus> wanted) throws IOException {
        try (CloseableIterator<FileStatus> children = storage.list(folder, "")) {
            while (children.hasNext()) {
                FileStatus child = children.next();
                if (skipped.test(child)) {
                    continue;
                }
                if (child.isDirectory()) {
                    Optional<Location> below = find(child.location(), wanted);
                    if (below.isPresent()) {
                        return below;
                    }
                } else if (wanted.test(child)) {
                    return Optional.of(child.location());
                }
            }
        }
        return Optional.empty();
    }

    public void forEach(Location folder, Consumer<FileStatus> visitor) throws IOException {
        find(
                folder,
                file -> {
                    visitor.accept(file);
                    return false;
                });
    }
}
