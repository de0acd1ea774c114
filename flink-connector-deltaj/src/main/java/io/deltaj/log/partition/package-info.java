/**
 * Partition values: their text in the log, their canonical form, their time zone and their folders.
 */
@NullMarked
package io.deltaj.log.partition;

import org.jspecify.annotations.NullMarked;
