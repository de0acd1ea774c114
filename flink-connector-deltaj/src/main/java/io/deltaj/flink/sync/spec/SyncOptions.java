package io.deltaj.flink.sync.spec;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

/** The options that only a sink of many tables has. */
@PublicEvolving
public final class SyncOptions {
    public static final ConfigOption<String> TABLE_NAME =
            ConfigOptions.key("sync.table-name")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The template of a table's name, with {db}, {schema} and {table}.");

    public static final ConfigOption<String> INCLUDE =
            ConfigOptions.key("sync.include")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("A regular expression for the source tables to mirror.");

    public static final ConfigOption<String> EXCLUDE =
            ConfigOptions.key("sync.exclude")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("A regular expression for the source tables to leave out.");

    public static final ConfigOption<String> DROPPED_TABLES =
            ConfigOptions.key("sync.dropped-tables")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "A regular expression for the Delta tables that a restore may find dropped or replaced.");

    private SyncOptions() {}
}
