package io.deltaj.flink.sync.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sync.event.SourceTable;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.util.HashMap;
import java.util.Map;

class SyncSpecTest {
    private static final SourceTable POSTGRES = SourceTable.of("shop", "public", "orders");
    private static final SourceTable MYSQL = SourceTable.of("shop", "orders");

    @Test
    void byDefaultTheDatabaseIsTheSchemaOrElseTheDb() {
        TargetNames names = names();

        assertThat(names.targetOf(POSTGRES)).hasToString("public.orders");
        assertThat(names.targetOf(MYSQL)).hasToString("shop.orders");
        assertThat(names.targetOf(new SourceTable(null, "", "orders")))
                .hasToString("default.orders");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            {db}.{schema}_{table}     | shop.public_orders | shop.shop_orders
            ods_{ DB } . `{Table}`    | ods_shop.orders    | ods_shop.orders
            {table}                   | lake.orders        | lake.orders
            all.orders                | all.orders         | all.orders
            """)
    void theTemplateNamesTheTable(String template, String postgres, String mysql) {
        TargetNames names =
                names(
                        "sync.table-name",
                        template,
                        "default-database",
                        "lake",
                        "sync.include",
                        "orders");

        assertThat(names.targetOf(POSTGRES)).hasToString(postgres);
        assertThat(names.targetOf(MYSQL)).hasToString(mysql);
    }

    @Test
    void namesFromEventsStayText() {
        assertThat(
                        names("sync.table-name", "{db}.x{table}")
                                .targetOf(SourceTable.of("a.b", "$1\\{db}")))
                .isEqualTo(new TableName("a.b", "x$1\\{db}"));
    }

    @Test
    void onlyPartsThatTheUsersTemplateLeavesOutMergeTables() {
        SourceTable otherDb = SourceTable.of("shop2", "public", "orders");

        assertThat(names().merges(POSTGRES, otherDb)).isFalse();
        assertThat(names("sync.table-name", "{schema}.{table}").merges(POSTGRES, otherDb)).isTrue();
        assertThat(
                        names("sync.table-name", "{table}")
                                .merges(MYSQL, SourceTable.of("shop", "Orders")))
                .isFalse();
        assertThat(
                        names("sync.table-name", "{db}_{table}")
                                .merges(SourceTable.of("a_b", "c"), SourceTable.of("a", "b_c")))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            shop\\.public\\.orders | true
            public.orders          | true
            shop\\..*              | true
            ORDERS                 | true
            (?-i)ORDERS            | false
            order                  | false
            public.a, public.orders | true
            \\w{1,6}               | true
            \\w{1,5},x             | false
            """)
    void anExpressionMatchesAWholeNameWithOrWithoutItsQualifiers(
            String expression, boolean matches) {
        assertThat(names("sync.include", expression).selects(POSTGRES)).isEqualTo(matches);
        assertThat(names("sync.exclude", expression).selects(POSTGRES)).isEqualTo(!matches);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
            sync.table-name | {db}.{schema}.{table} | Write database.table
            sync.table-name | ${db}.${table}        | Use {db}, {schema} and {table}
            sync.table-name | {database}.{table}    | unknown placeholder
            sync.include    | *.orders              | Write .* for any text
            sync.table-name | lake                  | would merge all tables
            sync.include    | ""                    | is empty
            sync.include    | orders;acct           | Separate tables by commas
            sync.includes   | orders                | Did you mean 'sync.include'?
            sink.on-badrow  | reject                | Did you mean 'sink.on-bad-row'?
            sink.on-bad-row | skip                  | one of 'fail', 'reject'
            sink.schema-evolution | merge           | always follow their sources
            path            | /data/t               | Give 'warehouse' instead
            delta.enableChangeDataFeed | yes        | delta.enableChangeDataFeed
            """)
    void aBadOptionIsRefusedBeforeTheJobStarts(String key, String value, String message) {
        assertThatThrownBy(() -> names(key, value))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    private static TargetNames names(String... keysAndValues) {
        Map<String, String> options = new HashMap<>(Map.of("warehouse", "/data/lake"));
        for (int i = 0; i < keysAndValues.length; i += 2) {
            options.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return SyncSpec.parse(options, null).names();
    }
}
