package io.deltaj.flink.table.catalog;

import io.deltaj.common.TableError;

import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogModel;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.TemporaryOperationListener;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.expressions.Expression;

import java.util.List;

/**
 * Implements the parts of a catalog that a Delta log has no place for: views, functions, and
 * partitions and statistics as objects of their own. Row counts reach the planner through the scan.
 */
abstract class TablesOnlyCatalog implements Catalog, TemporaryOperationListener {
    final String name;

    TablesOnlyCatalog(String name) {
        this.name = name;
    }

    @Override
    public void open() {}

    @Override
    public void close() {}

    @Override
    public void onDropTemporaryTable(ObjectPath path) {}

    @Override
    public CatalogModel onCreateTemporaryModel(ObjectPath path, CatalogModel model) {
        return model;
    }

    @Override
    public void onDropTemporaryModel(ObjectPath path) {}

    @Override
    public CatalogFunction onCreateTemporaryFunction(ObjectPath path, CatalogFunction function) {
        return function;
    }

    @Override
    public void onDropTemporaryFunction(ObjectPath path) {}

    @Override
    public List<String> listViews(String database) {
        return List.of();
    }

    @Override
    public List<String> listMaterializedTables(String database) {
        return List.of();
    }

    @Override
    public List<String> listFunctions(String database) {
        return List.of();
    }

    @Override
    public CatalogFunction getFunction(ObjectPath path) throws FunctionNotExistException {
        throw new FunctionNotExistException(name, path);
    }

    @Override
    public boolean functionExists(ObjectPath path) {
        return false;
    }

    @Override
    public void createFunction(ObjectPath path, CatalogFunction function, boolean ifNotExists) {
        throw new CatalogException(
                "A deltaj catalog cannot store the function %s. Use CREATE TEMPORARY FUNCTION."
                        .formatted(path));
    }

    @Override
    public void alterFunction(ObjectPath path, CatalogFunction function, boolean ifExists)
            throws FunctionNotExistException {
        dropFunction(path, ifExists);
    }

    @Override
    public void dropFunction(ObjectPath path, boolean ifExists) throws FunctionNotExistException {
        if (!ifExists) {
            throw new FunctionNotExistException(name, path);
        }
    }

    @Override
    public List<CatalogPartitionSpec> listPartitionsByFilter(
            ObjectPath path, List<Expression> filters) {
        // The documented way to make the planner filter the full list itself.
        throw new UnsupportedOperationException();
    }

    @Override
    public void createPartition(
            ObjectPath path,
            CatalogPartitionSpec spec,
            CatalogPartition partition,
            boolean ignored) {
        throw partitionsFollowRows(path);
    }

    @Override
    public void dropPartition(ObjectPath path, CatalogPartitionSpec spec, boolean ignored) {
        throw partitionsFollowRows(path);
    }

    @Override
    public void alterPartition(
            ObjectPath path,
            CatalogPartitionSpec spec,
            CatalogPartition partition,
            boolean ignored) {
        throw partitionsFollowRows(path);
    }

    private static CatalogException partitionsFollowRows(ObjectPath path) {
        return new CatalogException(
                "A partition of %s exists while it has rows. Use INSERT or DELETE."
                        .formatted(path));
    }

    @Override
    public CatalogTableStatistics getTableStatistics(ObjectPath path) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getTableColumnStatistics(ObjectPath path) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public CatalogTableStatistics getPartitionStatistics(
            ObjectPath path, CatalogPartitionSpec spec) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getPartitionColumnStatistics(
            ObjectPath path, CatalogPartitionSpec spec) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public void alterTableStatistics(
            ObjectPath path, CatalogTableStatistics stats, boolean ignored) {
        throw statisticsFollowWrites(path);
    }

    @Override
    public void alterTableColumnStatistics(
            ObjectPath path, CatalogColumnStatistics stats, boolean ignored) {
        throw statisticsFollowWrites(path);
    }

    @Override
    public void alterPartitionStatistics(
            ObjectPath path,
            CatalogPartitionSpec spec,
            CatalogTableStatistics stats,
            boolean ignored) {
        throw statisticsFollowWrites(path);
    }

    @Override
    public void alterPartitionColumnStatistics(
            ObjectPath path,
            CatalogPartitionSpec spec,
            CatalogColumnStatistics stats,
            boolean ignored) {
        throw statisticsFollowWrites(path);
    }

    private static CatalogException statisticsFollowWrites(ObjectPath path) {
        return TableError.of(path, "gets statistics with every write")
                .as(CatalogException::new)
                .remedy("ANALYZE TABLE is not needed");
    }
}
