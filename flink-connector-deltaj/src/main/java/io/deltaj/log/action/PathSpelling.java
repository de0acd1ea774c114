package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.storage.Location;
import io.deltaj.storage.PercentEncoding;

import java.net.URI;
import java.net.URISyntaxException;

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
        URI uri;
        try {
            uri = new URI(file.path()).normalize();
        } catch (URISyntaxException e) {
            return true;
        }
        if (uri.isOpaque() || uri.getRawQuery() != null || uri.getRawFragment() != null) {
            return true;
        }
        // The slash keeps a colon in the first name unescaped, as it is in Spark's listing.
        String listed = PercentEncoding.encodePath('/' + uri.getPath()).substring(1);
        return !listed.equals(uri.getRawPath()) && isInTable(root, file.path());
    }

    /** Ignores the scheme, since Spark may know the same store under another, such as s3a. */
    public static boolean isInTable(Location root, String uri) {
        Location file = root.resolveUri(uri);
        return root.relativize(new Location(root.scheme(), file.authority(), file.path()))
                .isPresent();
    }
}
