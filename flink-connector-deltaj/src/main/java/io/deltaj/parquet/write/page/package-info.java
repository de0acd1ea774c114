/** Encodes one primitive column into compressed pages, with their statistics. */
@NullMarked
package io.deltaj.parquet.write.page;

import org.jspecify.annotations.NullMarked;
