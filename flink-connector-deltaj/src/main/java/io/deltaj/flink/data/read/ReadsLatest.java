package io.deltaj.flink.data.read;

import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;

import java.util.OptionalLong;

/**
 * A source that fixes a table's current version when it is built. An overwrite downstream must
 * count conflicts from that version, or it would remove later rows that the job has not read.
 */
@Internal
public interface ReadsLatest {
    /** Empty for another table, and for a version or range that the user chose. */
    OptionalLong versionTakenForLatest(Location table);
}
