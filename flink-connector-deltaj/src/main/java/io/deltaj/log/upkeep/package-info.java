/**
 * The work after a commit: its checksum, a periodic checkpoint, and the deletion of expired log
 * files. A commit is valid without any of it, so it runs in the background and a failure is only
 * logged.
 */
@NullMarked
package io.deltaj.log.upkeep;

import org.jspecify.annotations.NullMarked;
