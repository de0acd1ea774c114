package io.deltaj.flink.data.read;

import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;

import java.util.OptionalLong;

/**
 * A source that pins a table's latest version when the job is built. An overwrite downstream must
 * check for conflicts from that version on, or it would remove newer rows that the job has not
 * read.
 */
@Internal
public interface PinsLatestVersion {
    /** Returns the pinned version. Empty for another table, or if the user chose what to read. */
    OptionalLong versionTakenForLatest(Location table);
}
