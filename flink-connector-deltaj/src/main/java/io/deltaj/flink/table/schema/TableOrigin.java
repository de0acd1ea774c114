package io.deltaj.flink.table.schema;

import org.apache.flink.annotation.Internal;

/** Where the definition of a table comes from, which decides what a sink does to the table. */
@Internal
public enum TableOrigin {
    /** A temporary table, or a table of another catalog, with {@code 'connector'}. */
    DDL,
    /** A table of a deltaj catalog, or one that an atomic CREATE TABLE AS is about to add to it. */
    CATALOG,
    /** A non-atomic REPLACE TABLE AS. The job replaces the catalog's table. */
    REPLACEMENT,
    /** A non-atomic CREATE TABLE IF NOT EXISTS AS, for a table that exists. */
    ALREADY_CREATED,
    /** A CREATE TABLE IF NOT EXISTS AS in batch mode. The job's one commit creates the table. */
    CREATED_WITH_ROWS
}
