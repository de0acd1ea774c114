/**
 * The files of {@code _delta_log}: their names, the commit store that finds, lists and puts
 * commits, and the reader of JSON log files.
 */
@NullMarked
package io.deltaj.log.files;

import org.jspecify.annotations.NullMarked;
