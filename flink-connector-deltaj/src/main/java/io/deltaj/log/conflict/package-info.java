/** The ways in which a commit can lose to another writer. In each, nothing was committed. */
@NullMarked
package io.deltaj.log.conflict;

import org.jspecify.annotations.NullMarked;
