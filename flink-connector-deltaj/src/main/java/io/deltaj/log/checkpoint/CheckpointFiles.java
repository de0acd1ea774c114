package io.deltaj.log.checkpoint;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;

import java.util.Optional;

/**
 * A version's file actions, as the writer of its checkpoint needs them. Each answer builds on the
 * streams before it, so the writer calls the methods in the order in which they are declared, and
 * reads each stream to its end.
 */
@Internal
public interface CheckpointFiles {
    CloseableIterator<AddFile> live();

    /** Returns the checkpoint that the version is replayed from. */
    Optional<CheckpointReader> previous();

    /** Streams the tombstones that the commits after the previous checkpoint have left. */
    CloseableIterator<RemoveFile> newTombstones();

    /**
     * Returns the origins of all keys with which those commits may override a tombstone. Call it
     * once.
     */
    Origins overriding();

    /** Whether those commits override a tombstone of the previous checkpoint. */
    boolean isOverridden(RemoveFile earlier);
}
