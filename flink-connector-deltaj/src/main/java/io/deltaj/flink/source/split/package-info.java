/** What passes between the enumerator and the readers: splits and events. */
@NullMarked
package io.deltaj.flink.source.split;

import org.jspecify.annotations.NullMarked;
