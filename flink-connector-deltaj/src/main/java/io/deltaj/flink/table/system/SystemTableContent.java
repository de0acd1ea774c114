package io.deltaj.flink.table.system;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Iterators;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.SizeFrom;
import io.deltaj.flink.options.TableRef;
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

    /** Whether it takes the option {@link DeltaOptions#SIZE_FROM}. */
    default boolean measuresSize() {
        return false;
    }

    /** The hints and session settings that affect the rows. */
    record Settings(SizeFrom sizeFrom, ZoneId zone) implements Serializable {}

    /** A system table such as {@code t$history}. */
    record OfTable(TableRef table, SystemTableKind kind) implements SystemTableContent {
        @Override
        public List<String> columns() {
            return kind.columns();
        }

        @Override
        public CloseableIterator<Row> rows(Settings settings, List<Expression> filters) {
            return kind.rows(table, settings);
        }

        @Override
        public boolean measuresSize() {
            return kind == SystemTableKind.SIZE;
        }
    }

    /** {@code sys.help}. */
    record OfHelp() implements SystemTableContent {
        @Override
        public List<String> columns() {
            return List.of(HelpRows.COLUMNS.split(", "));
        }

        @Override
        public CloseableIterator<Row> rows(Settings settings, List<Expression> filters) {
            return Iterators.of(HelpRows.rows());
        }
    }
}
