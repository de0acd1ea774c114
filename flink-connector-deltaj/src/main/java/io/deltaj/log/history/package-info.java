/** The log as a sequence of commits: reading them in order, and finding them by time. */
@NullMarked
package io.deltaj.log.history;

import org.jspecify.annotations.NullMarked;
