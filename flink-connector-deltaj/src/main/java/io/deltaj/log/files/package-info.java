/** The files of {@code _delta_log}: what their names mean, and the reading of JSON ones. */
@NullMarked
package io.deltaj.log.files;

import org.jspecify.annotations.NullMarked;
