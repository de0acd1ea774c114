/**
 * Finds tables by name. {@code TableDirectory} is what a catalog needs from a store of names, and
 * {@code Warehouse} implements it on a folder.
 */
@NullMarked
package io.deltaj.flink.table.directory;

import org.jspecify.annotations.NullMarked;
