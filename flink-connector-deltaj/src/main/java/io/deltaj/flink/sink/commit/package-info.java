/**
 * The last two stages. The aggregator gathers one checkpoint's files and numbers them; the
 * committer compares that number with the table's and commits them if they are not there yet.
 */
@NullMarked
package io.deltaj.flink.sink.commit;

import org.jspecify.annotations.NullMarked;
