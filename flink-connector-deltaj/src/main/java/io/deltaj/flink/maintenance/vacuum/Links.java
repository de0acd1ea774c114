package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.storage.Location;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The symbolic links in a local table. The log may know a file only by way of one. */
final class Links {
    private final Location root;
    private final Map<String, Path> targets = new HashMap<>();

    Links(Location root, List<String> paths) {
        this.root = root;
        paths.forEach(link -> real(link).ifPresent(target -> targets.put(link, target)));
    }

    /** Returns the paths from the root that lead to the same file through a link. */
    Stream<String> otherPaths(String path) {
        Path file = targets.isEmpty() ? null : real(path).orElse(null);
        if (file == null) {
            return Stream.empty();
        }
        return targets.entrySet().stream()
                .filter(link -> file.startsWith(link.getValue()))
                .map(
                        link ->
                                Path.of(link.getKey())
                                        .resolve(link.getValue().relativize(file))
                                        .toString());
    }

    private Optional<Path> real(String path) {
        try {
            return Optional.of(Path.of(root.child(path).path()).toRealPath());
        } catch (IOException leadsNowhere) {
            return Optional.empty();
        }
    }
}
