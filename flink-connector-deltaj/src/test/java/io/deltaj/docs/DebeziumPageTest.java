package io.deltaj.docs;

import static io.deltaj.testing.DebeziumRecord.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DebeziumRecord;
import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;

/** A view stands in for the Kafka table, which the end-to-end tests run as printed. */
@Page("sync/debezium.md")
class DebeziumPageTest extends PageWithExamples {
    private static final String FIELDS =
            "{'type':'int32','field':'id'},{'type':'string','field':'note'}";
    private static final String PRICE =
            ",{'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2','connect.decimal.precision':'6'},'default':'AJY=','field':'price'}";

    @Override
    DocExamples page() {
        DocExamples page = super.page();
        String records =
                DebeziumRecord.values(
                        change("orders", "r", "{'id':1}", null, "{'id':1,'note':'large'}")
                                .withSchema(FIELDS),
                        change("orders", "r", "{'id':2}", null, "{'id':2,'note':'old'}")
                                .withSchema(FIELDS),
                        change("orders", "r", "{'id':3}", null, "{'id':3,'note':'gone'}")
                                .withSchema(FIELDS),
                        change(
                                        "orders",
                                        "u",
                                        "{'id':1}",
                                        null,
                                        "{'id':1,'note':'__debezium_unavailable_value','price':'BNI='}")
                                .withSchema(FIELDS + PRICE),
                        change("orders", "d", "{'id':3}", "{'id':3,'note':''}", null)
                                .withSchema(FIELDS + PRICE),
                        new DebeziumRecord("{'id':3}", null));
        return page.replace(
                page.blocks("sql").get(0),
                "CREATE TEMPORARY VIEW changes AS (SELECT CAST(k AS BYTES) AS `key`, CAST(v AS BYTES) AS `value` FROM (%s) AS t (k, v));\n"
                        .formatted(records));
    }

    @Override
    void runExamples() throws Exception {
        runSql();
        runJava(
                """
                var env = org.apache.flink.streaming.api.environment.StreamExecutionEnvironment.getExecutionEnvironment();
                var change = DebeziumRecord.change("users", "c", "{'id':1}", null, "{'id':1,'name':'Ada'}");
                var records = env.fromData(Tuple2.of(change.keyBytes(), change.valueBytes()));
                """,
                "env.setRuntimeMode(org.apache.flink.api.common.RuntimeExecutionMode.BATCH).execute();");

        Sql lake = Sql.batch(data.resolve("lake"));
        assertThat(lake.rows("SELECT * FROM public.orders"))
                .containsExactly("1, large, 12.34", "2, old, 1.50");
        assertThat(lake.rows("SELECT * FROM public.users")).containsExactly("1, Ada");
    }
}
