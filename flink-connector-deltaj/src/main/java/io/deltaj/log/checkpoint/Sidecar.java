package io.deltaj.log.checkpoint;

import io.deltaj.common.Internal;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.json.JsonFields;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import java.util.HashMap;
import java.util.Map;

/**
 * A file with some of a V2 checkpoint's adds and removes.
 *
 * @param tombstonesOnly whether the checkpoint says that the file has no adds
 */
@Internal
public record Sidecar(Location location, boolean tombstonesOnly) {
    private static final String CONTENT_TAG = "deltaj.content";
    private static final String TOMBSTONES = "tombstones";

    /**
     * Resolves a sidecar in this table's own log, even if the log was copied and still names the
     * original's folder.
     */
    static Sidecar parse(LogDirectory log, JsonFields action) {
        Location folder = LogPaths.sidecars(log.root());
        JsonFields tags = action.optionalObject("tags");
        return new Sidecar(
                folder.child(folder.resolveUri(action.text("path")).name()),
                tags != null && TOMBSTONES.equals(tags.optionalText(CONTENT_TAG)));
    }

    /** Returns the fields of the action that names this sidecar. */
    Map<String, Object> fields(FileStatus status) {
        Map<String, Object> fields = new HashMap<>();
        fields.put("path", location.name());
        fields.put("sizeInBytes", status.size());
        fields.put("modificationTime", status.modificationTime());
        if (tombstonesOnly) {
            fields.put("tags", Map.of(CONTENT_TAG, TOMBSTONES));
        }
        return fields;
    }
}
