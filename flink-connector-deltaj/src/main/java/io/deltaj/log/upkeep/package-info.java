/**
 * What follows a commit: its checksum, now and then a checkpoint, and the deletion of expired log
 * files. None of it is needed for the commit to count, so it runs in the background and only warns.
 */
@NullMarked
package io.deltaj.log.upkeep;

import org.jspecify.annotations.NullMarked;
