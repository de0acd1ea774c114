/** What passes from the writers to the committers: each table's rows and alterations, in order. */
@NullMarked
package io.deltaj.flink.sync.step;

import org.jspecify.annotations.NullMarked;
