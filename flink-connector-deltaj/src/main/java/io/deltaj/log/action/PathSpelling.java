package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.storage.Location;
import io.deltaj.storage.PercentEncoding;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;

/**
 * How a path must be spelled in the log. Spark's VACUUM lists the table's folder, encodes each
 * name, and deletes the files whose encoded name the log does not hold, letter for letter.
 */
@Internal
public final class PathSpelling {
    private PathSpelling() {}

    /**
     * Whether Spark's VACUUM would delete this live file because of how its path is spelled, or
     * Spark could not parse the path at all. The cure is a copy under a new name: the tombstone of
     * one spelling could get the file vacuumed while it is live under another.
     */
    public static boolean isLostToSparkVacuum(Location root, AddFile file) {
        return isMisspelled(root, file.path());
    }

    /** Like {@link #isLostToSparkVacuum}, for the path of any action. */
    public static boolean isMisspelled(Location root, String path) {
        URI uri = parse(path).orElse(null);
        if (uri == null) {
            return true;
        }
        // The slash keeps a colon in the first name unescaped, as it is in Spark's listing.
        String listed = PercentEncoding.encodePath('/' + uri.getPath()).substring(1);
        return !listed.equals(uri.getRawPath()) && isInTable(root, path);
    }

    /**
     * Parses a path as Spark does; empty if that fails, or leaves a part out of the file's name.
     */
    public static Optional<URI> parse(String path) {
        try {
            return Optional.of(new URI(path).normalize())
                    .filter(uri -> !uri.isOpaque())
                    .filter(uri -> uri.getRawQuery() == null && uri.getRawFragment() == null);
        } catch (URISyntaxException e) {
            return Optional.empty();
        }
    }

    /**
     * Returns the same text for all spellings of one file: Spark's, and relative if the file is in
     * the table. Never write it in place of a path that was read, since Spark's replay would take
     * the two spellings for two files.
     */
    public static String canonical(Location root, String path) {
        Location file = root.resolveUri(path);
        return nameInTable(root, file).map(PercentEncoding::encodePath).orElseGet(file::toUri);
    }

    public static boolean isInTable(Location root, String path) {
        return nameInTable(root, root.resolveUri(path)).isPresent();
    }

    /** Takes s3 and s3a for one store, since engines differ in which they use. */
    private static Optional<String> nameInTable(Location root, Location file) {
        boolean sameStore =
                file.scheme().equals(root.scheme())
                        || (file.scheme().startsWith("s3") && root.scheme().startsWith("s3"));
        return sameStore
                ? root.relativize(new Location(root.scheme(), file.authority(), file.path()))
                : Optional.empty();
    }
}
