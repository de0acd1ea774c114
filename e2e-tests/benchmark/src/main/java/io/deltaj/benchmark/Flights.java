package io.deltaj.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Copies of the flights file as a Delta table, from which every system's table is loaded. */
final class Flights {
    static final String COLUMNS =
            "`date` TIMESTAMP(6), delay BIGINT, distance BIGINT, origin STRING, destination STRING";
    static final long ROWS = 3_000_000;

    private static final long TOTAL_DELAY = 20_003_603;
    private static final long TOTAL_DISTANCE = 2_194_861_208L;
    private static final int COPIES = 4;

    private Flights() {}

    static int copies(double scale) {
        return (int) Math.ceil(COPIES * scale);
    }

    static String source(Path table) {
        return "'connector' = 'deltaj', 'path' = '" + table + "', 'scan.version' = '0'";
    }

    /** deltaj reads this table for everyone, so its totals are held against the known ones. */
    static void check(Path table, int copies, WorkerProcess worker) throws IOException {
        String totals = "SELECT COUNT(*), SUM(delay), SUM(distance) FROM flights";
        String known =
                "VALUES (%s, %s, %s)"
                        .formatted(copies * ROWS, copies * TOTAL_DELAY, copies * TOTAL_DISTANCE);
        if (!checksum(table, totals, worker).equals(checksum(table, known, worker))) {
            throw new IllegalStateException(
                    "The flights' rows, delays and distances do not add up to " + known);
        }
    }

    private static String checksum(Path table, String query, WorkerProcess worker)
            throws IOException {
        return worker.run(
                        "batch",
                        List.of(
                                "CREATE TABLE flights ("
                                        + COLUMNS
                                        + ") WITH ("
                                        + source(table)
                                        + ")",
                                "CREATE TABLE totals (n BIGINT, delay BIGINT, distance BIGINT) WITH ('connector' = 'benchmark')",
                                "INSERT INTO totals " + query))
                .checksum();
    }

    static void writeTable(Path file, Path table, int copies) throws IOException {
        Path log = Files.createDirectories(table.resolve("_delta_log"));
        List<String> fields = new ArrayList<>();
        for (String column :
                List.of(
                        "date timestamp_ntz",
                        "delay long",
                        "distance long",
                        "origin string",
                        "destination string")) {
            fields.add(
                    "{\\'name\\':\\'%s\\',\\'type\\':\\'%s\\',\\'nullable\\':true,\\'metadata\\':{}}"
                            .formatted((Object[]) column.split(" ")));
        }
        StringBuilder actions =
                new StringBuilder()
                        .append(
                                "{'protocol':{'minReaderVersion':3,'minWriterVersion':7,'readerFeatures':['timestampNtz'],'writerFeatures':['timestampNtz']}}\n")
                        .append(
                                "{'metaData':{'id':'flights','format':{'provider':'parquet'},'partitionColumns':[],'configuration':{},")
                        .append("'schemaString':'{\\'type\\':\\'struct\\',\\'fields\\':")
                        .append(fields)
                        .append("}'}}\n");
        for (int i = 0; i < copies; i++) {
            long size = Files.size(Files.copy(file, table.resolve(i + ".parquet")));
            actions.append(
                    "{'add':{'path':'"
                            + i
                            + ".parquet','partitionValues':{},'size':"
                            + size
                            + ",'modificationTime':0,'dataChange':true}}\n");
        }
        Files.writeString(
                log.resolve("0".repeat(20) + ".json"), actions.toString().replace('\'', '"'));
    }
}
