package io.deltaj.flink.table.system;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Iterators;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.SizeFrom;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.log.expr.Expression;

import org.apache.flink.types.Row;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;

/** The content of a system table. It travels to the cluster, and is computed when the job runs. */
interface SystemTableContent extends Serializable {

    /** Returns each column as its name, a space and its type. */
    List<String> columns();

    /** Returns at least the rows that pass the filters, which Flink applies again. */
    CloseableIterator<Row> rows(Settings settings, List<Expression> filters);

    /** What a statement's hints and its session choose. */
    record Settings(SizeFrom sizeFrom, ZoneId zone) implements Serializable {}

    /** A report on one table. */
    record OfTable(WarehouseTable table, SystemTableKind kind) implements SystemTableContent {
        @Override
        public List<String> columns() {
            return kind.columns();
        }

        @Override
        public CloseableIterator<Row> rows(Settings settings, List<Expression> filters) {
            return kind.rows(
                    new WarehouseTable(
                            table.database(),
                            table.name(),
                            table.options().with(DeltaOptions.SIZE_FROM, settings.sizeFrom())),
                    settings.zone());
        }
    }

    /** {@code sys.help}. */
    record OfHelp() implements SystemTableContent {
        @Override
        public List<String> columns() {
            return List.of("name STRING", "kind STRING", "description STRING", "example STRING");
        }

        @Override
        public CloseableIterator<Row> rows(Settings settings, List<Expression> filters) {
            return Iterators.of(HelpRows.rows());
        }
    }
}
