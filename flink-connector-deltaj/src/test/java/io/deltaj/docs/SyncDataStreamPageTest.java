package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

@Page("sync/datastream.md")
class SyncDataStreamPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        runJava("", "");

        Table oslo = TestTables.open(data.resolve("lake/oslo.db/orders"));
        assertThat(oslo.rowType().getFieldNames()).containsExactly("id", "state");
        assertThat(oslo.lines()).containsExactly("[1,\"paid\"]");
        assertThat(TestTables.open(data.resolve("lake/lima.db/orders")).lines())
                .containsExactly("[1,\"new\"]");
    }
}
