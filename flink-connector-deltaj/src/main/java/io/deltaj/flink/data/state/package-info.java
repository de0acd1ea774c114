/** The building blocks of hand-written state, records between operators, and side files. */
@NullMarked
package io.deltaj.flink.data.state;

import org.jspecify.annotations.NullMarked;
