/**
 * The exceptions for a commit that conflicts with another writer's. In each case, nothing was
 * committed.
 */
@NullMarked
package io.deltaj.log.conflict;

import org.jspecify.annotations.NullMarked;
