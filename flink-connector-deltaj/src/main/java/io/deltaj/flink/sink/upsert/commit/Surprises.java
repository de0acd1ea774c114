package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.sink.upsert.hint.RowSet;

/**
 * How the rows of a commit's keys differ from those that the writers, or the last attempt, found.
 *
 * @param appeared the live rows that a search by key has found
 * @param unforeseen those of them that no writer can have seen
 * @param vanished the rows that were found earlier, and have since been deleted by others
 * @param untraced whether more rows have vanished, whose keys cannot be read
 * @param unhinted whether a flush says nothing reliable about the table or about an earlier flush
 */
record Surprises(
        RowSet appeared, RowSet unforeseen, RowSet vanished, boolean untraced, boolean unhinted) {}
