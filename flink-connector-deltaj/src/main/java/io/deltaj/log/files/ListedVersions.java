package io.deltaj.log.files;

import io.deltaj.common.Internal;

/**
 * What a listing of the end of the log found.
 *
 * @param firstCommit the lowest version that has a commit, or {@link Long#MAX_VALUE} if none has
 * @param latest the highest version that has a commit, a checksum or a checkpoint, or -1
 */
@Internal
public record ListedVersions(long firstCommit, long latest) {}
