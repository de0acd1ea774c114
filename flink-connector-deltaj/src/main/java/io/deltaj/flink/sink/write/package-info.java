/** The first stage: stateless writers, whose files are closed at each barrier. */
@NullMarked
package io.deltaj.flink.sink.write;

import org.jspecify.annotations.NullMarked;
