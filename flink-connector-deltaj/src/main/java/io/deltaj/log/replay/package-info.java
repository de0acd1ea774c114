/**
 * From log files to a table's state. Protocol, metadata, transactions and domains are kept in
 * memory and carried from version to version; files are streamed, newest action first.
 */
@NullMarked
package io.deltaj.log.replay;

import org.jspecify.annotations.NullMarked;
