package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.storage.Location;
import io.deltaj.storage.PercentEncoding;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;

/**
 * Rules for how a path is percent-encoded (spelled) in the log. Spark's VACUUM lists the table's
 * folder, encodes each name, and deletes every file whose encoded name is not in the log as exactly
 * that text.
 */
@Internal
public final class PathSpelling {
    private PathSpelling() {}

    /**
     * Returns whether Spark's VACUUM would delete this live file because of its path's spelling, or
     * Spark could not parse the path at all. The fix is a copy under a new name. Respelling the
     * path is unsafe: the tombstone of the old spelling could get the live file vacuumed.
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
        // The leading slash keeps a colon in the first segment unescaped, as it is in Spark's
        // listing.
        String listed = PercentEncoding.encodePath('/' + uri.getPath()).substring(1);
        return !listed.equals(uri.getRawPath()) && isInTable(root, path);
    }

    /**
     * Parses a path as Spark does. Returns empty if it is no hierarchical URI, or if part of the
     * name would be read as a query or fragment.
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
     * Returns one form for all spellings of a file: Spark's spelling, relative if the file is in
     * the table. Never write it in place of a path that was read from the log, since Spark's replay
     * would treat the two spellings as two files.
     */
    public static String canonical(Location root, String path) {
        Location file = root.resolveUri(path);
        return nameInTable(root, file).map(PercentEncoding::encodePath).orElseGet(file::toUri);
    }

    public static boolean isInTable(Location root, String path) {
        return nameInTable(root, root.resolveUri(path)).isPresent();
    }

    /** Treats s3 and s3a as one store, since engines differ in which scheme they use. */
    private static Optional<String> nameInTable(Location root, Location file) {
        boolean sameStore =
                file.scheme().equals(root.scheme())
                        || (file.scheme().startsWith("s3") && root.scheme().startsWith("s3"));
        return sameStore
                ? root.relativize(new Location(root.scheme(), file.authority(), file.path()))
                : Optional.empty();
    }
}
