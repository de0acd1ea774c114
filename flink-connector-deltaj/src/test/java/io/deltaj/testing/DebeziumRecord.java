package io.deltaj.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A Kafka record as Debezium and JsonConverter write it. All JSON is given with single quotes.
 *
 * @param key null for a table without a key
 * @param value null for a tombstone
 */
public record DebeziumRecord(String key, String value) {
    public DebeziumRecord {
        key = key == null ? null : key.replace('\'', '"');
        value = value == null ? null : value.replace('\'', '"');
    }

    /** Returns a change of PostgreSQL's table {@code shop.public.TABLE}, without a schema. */
    public static DebeziumRecord change(
            String table, String op, String key, String before, String after) {
        return new DebeziumRecord(
                key,
                "{'before':%s,'after':%s,'source':{'version':'3.3.0.Final','connector':'postgresql','name':'shop','ts_ms':1700,'snapshot':'%s','db':'shop','schema':'public','table':'%s','txId':7,'lsn':42},'transaction':null,'op':'%s','ts_ms':1800}"
                        .formatted(before, after, op.equals("r"), table, op));
    }

    /** Returns the record with a schema of these fields around its value. */
    public DebeziumRecord withSchema(String fields) {
        String row =
                "{'type':'struct','fields':["
                        + fields
                        + "],'optional':true,'name':'shop.public.t.Value','field':";
        return new DebeziumRecord(
                key,
                "{'schema':{'type':'struct','fields':[%s'before'},%s'after'},{'type':'string','optional':false,'field':'op'}],'optional':false,'name':'shop.public.t.Envelope','version':2},'payload':%s}"
                        .formatted(row, row, value));
    }

    /** Returns the record with a part of its value replaced. */
    public DebeziumRecord replace(String part, String replacement) {
        return new DebeziumRecord(key, value.replace(part.replace('\'', '"'), replacement));
    }

    public byte[] keyBytes() {
        return key == null ? null : key.getBytes(UTF_8);
    }

    public byte[] valueBytes() {
        return value == null ? null : value.getBytes(UTF_8);
    }

    /**
     * Returns a query for the records' keys and values as STRING. VALUES would lose their order.
     */
    public static String values(DebeziumRecord... records) {
        return Stream.of(records)
                .map(record -> "ROW(" + literal(record.key) + ", " + literal(record.value) + ")")
                .collect(
                        Collectors.joining(
                                ", ", "SELECT k, v FROM UNNEST(ARRAY[", "]) AS u (k, v)"));
    }

    private static String literal(String json) {
        return "CAST(" + (json == null ? "NULL" : "'" + json + "'") + " AS STRING)";
    }
}
