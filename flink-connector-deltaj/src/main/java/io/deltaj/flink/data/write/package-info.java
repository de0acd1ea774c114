/**
 * Writes Flink rows into new files of a table. A {@link io.deltaj.flink.data.write.WritePlan} says
 * how; a {@link io.deltaj.flink.data.write.TableWriter} writes the files and returns the actions to
 * commit.
 */
@NullMarked
package io.deltaj.flink.data.write;

import org.jspecify.annotations.NullMarked;
