/** The one path by which a commit reaches the log: validation, conflict detection and retry. */
@NullMarked
package io.deltaj.log.txn;

import org.jspecify.annotations.NullMarked;
