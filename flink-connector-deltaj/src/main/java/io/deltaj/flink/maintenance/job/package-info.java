/** Running a maintenance action as a Flink job on the caller's environment. */
@NullMarked
package io.deltaj.flink.maintenance.job;

import org.jspecify.annotations.NullMarked;
