/**
 * Decodes the pages of one primitive column. Every length in a page is checked against the bytes
 * that are really there before anything is allocated for it.
 */
@NullMarked
package io.deltaj.parquet.read.page;

import org.jspecify.annotations.NullMarked;
