/** Partition values as the log spells them, and the folders that are named after them. */
@NullMarked
package io.deltaj.log.partition;

import org.jspecify.annotations.NullMarked;
