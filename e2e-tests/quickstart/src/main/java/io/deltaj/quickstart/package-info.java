/** Runs an SQL script on a Flink inside this process, with the statements of Flink's SQL client. */
@NullMarked
package io.deltaj.quickstart;

import org.jspecify.annotations.NullMarked;
