package io.deltaj.quickstart;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.gateway.api.SqlGatewayService;
import org.apache.flink.table.gateway.api.operation.OperationHandle;
import org.apache.flink.table.gateway.api.results.ResultSet;
import org.apache.flink.table.gateway.api.results.ResultSetImpl;
import org.apache.flink.table.gateway.api.session.SessionEnvironment;
import org.apache.flink.table.gateway.api.session.SessionHandle;
import org.apache.flink.table.gateway.rest.util.SqlGatewayRestAPIVersion;
import org.apache.flink.table.gateway.service.SqlGatewayServiceImpl;
import org.apache.flink.table.gateway.service.context.DefaultContext;
import org.apache.flink.table.gateway.service.session.SessionManager;
import org.apache.flink.table.utils.print.PrintStyle;
import org.apache.flink.table.utils.print.RowDataToStringConverter;
import org.apache.flink.types.RowKind;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A local Flink cluster with one SQL session, in which an INSERT is waited for. */
final class EmbeddedSql implements AutoCloseable {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int MAX_COLUMN_WIDTH = 60;
    private static final int MAX_PAGE_ROWS = 1000;
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final MiniCluster cluster;
    private final SessionManager sessions;
    private final SqlGatewayService gateway;
    private final SessionHandle session;

    EmbeddedSql() throws Exception {
        Configuration local =
                Configuration.fromMap(
                        Map.of(
                                "rest.bind-address", LOOPBACK,
                                "rest.bind-port", "0",
                                "taskmanager.memory.managed.size", "512m",
                                "taskmanager.network.sort-shuffle.min-buffers", "64"));
        cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(local)
                                .setCommonBindAddress(LOOPBACK)
                                .setNumSlotsPerTaskManager(8)
                                .build());
        cluster.start();
        Configuration defaults =
                Configuration.fromMap(
                        Map.of(
                                "execution.target", "remote",
                                "rest.address", LOOPBACK,
                                "rest.port",
                                        String.valueOf(cluster.getRestAddress().get().getPort()),
                                "restart-strategy.type", "none",
                                "table.dml-sync", "true"));
        sessions = SessionManager.create(new DefaultContext(defaults, List.of()));
        sessions.start();
        gateway = new SqlGatewayServiceImpl(sessions);
        session =
                gateway.openSession(
                        SessionEnvironment.newBuilder()
                                .setSessionEndpointVersion(
                                        SqlGatewayRestAPIVersion.getDefaultVersion())
                                .build());
    }

    /** Runs a statement and prints its rows. A query that never ends is printed page by page. */
    void run(String statement, PrintWriter out) throws InterruptedException {
        OperationHandle operation =
                gateway.executeStatement(session, statement, 0, new Configuration());
        try {
            List<RowData> page = new ArrayList<>();
            boolean printed = false;
            long lastPrinted = System.nanoTime();
            for (Long token = 0L; token != null; ) {
                ResultSet result = gateway.fetchResults(session, operation, token, MAX_PAGE_ROWS);
                token = result.getNextToken();
                page.addAll(result.getData());
                boolean due =
                        page.size() >= MAX_PAGE_ROWS
                                || token == null
                                || System.nanoTime() - lastPrinted > QUIET_NANOS;
                if (page.isEmpty() ? token == null && !printed : due) {
                    print(result, page, out);
                    page.clear();
                    printed = true;
                }
                if (page.isEmpty()) {
                    lastPrinted = System.nanoTime();
                }
                if (result.getData().isEmpty()) {
                    Thread.sleep(10);
                }
            }
        } finally {
            gateway.closeOperation(session, operation);
        }
    }

    private static void print(ResultSet result, List<RowData> rows, PrintWriter out) {
        boolean isJobReceipt = !result.isQueryResult() && result.getJobID() != null;
        if (result.getResultKind() == ResultKind.SUCCESS || isJobReceipt) {
            return;
        }
        if (result.getResultSchema().getColumnNames().equals(List.of("result"))
                && rows.size() == 1
                && !result.isQueryResult()) {
            out.println(converter(result).convert(rows.get(0))[0]);
            return;
        }
        boolean hasChanges = rows.stream().anyMatch(row -> row.getRowKind() != RowKind.INSERT);
        PrintStyle.tableauWithDataInferredColumnWidths(
                        result.getResultSchema(),
                        converter(result),
                        MAX_COLUMN_WIDTH,
                        false,
                        hasChanges)
                .print(rows.iterator(), out);
    }

    private static RowDataToStringConverter converter(ResultSet result) {
        return ((ResultSetImpl) result).getConverter();
    }

    @Override
    public void close() throws Exception {
        try (cluster) {
            sessions.stop();
        }
    }
}
