/**
 * Replays log files into a table's state. Protocol, metadata, transactions and domains are kept in
 * memory and carried from version to version. Data files are streamed, newest action first.
 */
@NullMarked
package io.deltaj.log.replay;

import org.jspecify.annotations.NullMarked;
