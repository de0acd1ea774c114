/** Going back to an earlier version by one new commit. */
@NullMarked
package io.deltaj.flink.maintenance.restore;

import org.jspecify.annotations.NullMarked;
