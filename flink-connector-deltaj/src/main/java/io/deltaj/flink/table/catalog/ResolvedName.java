package io.deltaj.flink.table.catalog;

import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.flink.table.system.SystemTable;
import io.deltaj.flink.table.system.SystemTableResolver;

import org.apache.flink.table.catalog.ObjectPath;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a name in a statement stands for. */
sealed interface ResolvedName {
    Pattern SUFFIXED = Pattern.compile("(.*\\S.*)(?:@[vV](\\d{1,18})|\\$(\\w+))", Pattern.DOTALL);

    /** A table as it is now: the only target that can be changed. */
    record Current(WarehouseTable table) implements ResolvedName {}

    /** {@code t@v3}. */
    record Version(WarehouseTable table, long version) implements ResolvedName {}

    /** {@code t$changes}. */
    record Changes(WarehouseTable table) implements ResolvedName {}

    /** {@code t$history} and the like, and the tables of {@code sys}. */
    record Report(SystemTable table) implements ResolvedName {}

    /** A folder that has the very name wins over a suffix. */
    static Optional<ResolvedName> find(Warehouse warehouse, ObjectPath path) {
        String database = path.getDatabaseName();
        Optional<WarehouseTable> plain = warehouse.find(database, path.getObjectName());
        Matcher name = SUFFIXED.matcher(path.getObjectName());
        if (plain.isPresent()) {
            return plain.map(Current::new);
        }
        Optional<SystemTable> report = SystemTableResolver.find(warehouse, path);
        if (report.isPresent() || !name.matches()) {
            return report.map(Report::new);
        }
        Optional<WarehouseTable> table = warehouse.find(database, name.group(1));
        if (name.group(2) != null) {
            return table.map(found -> new Version(found, Long.parseLong(name.group(2))));
        }
        return name.group(3).equals("changes") ? table.map(Changes::new) : Optional.empty();
    }

    /** Whether a new table of this name would hide a version or a system table of another. */
    static boolean isSuffixed(String name) {
        return SUFFIXED.matcher(name).matches();
    }
}
