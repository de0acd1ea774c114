package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.StructType;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The columns by which a clustered table is kept in order. */
@Internal
public final class Clustering {
    public static final String DOMAIN = "delta.clustering";
    private static final String COLUMNS = "clusteringColumns";

    private Clustering() {}

    /** Returns each column's path of physical names; nothing if the table is not clustered. */
    public static List<List<String>> physicalColumns(Snapshot snapshot) {
        DomainMetadata domain =
                TableFeature.CLUSTERING.isSupportedBy(snapshot.getProtocol())
                        ? snapshot.domainMetadata().get(DOMAIN)
                        : null;
        List<List<String>> paths = new ArrayList<>();
        if (domain != null
                && Json.parseObject(domain.configuration()).get(COLUMNS) instanceof List<?> list) {
            for (Object column : list) {
                List<?> names = column instanceof List<?> path ? path : List.of(column);
                paths.add(names.stream().map(String::valueOf).toList());
            }
        }
        return paths;
    }

    /** Returns the columns by the names that users see. */
    public static List<List<String>> columns(Snapshot snapshot) {
        return physicalColumns(snapshot).stream()
                .flatMap(path -> logical(snapshot.getMetadata(), path).stream())
                .toList();
    }

    /** Returns, by its present name, a clustering column that new metadata lacks. */
    static Optional<List<String>> lostColumn(Snapshot snapshot, Metadata next) {
        return physicalColumns(snapshot).stream()
                .filter(path -> logical(next, path).isEmpty())
                .flatMap(path -> logical(snapshot.getMetadata(), path).stream())
                .findFirst();
    }

    /** Returns the action that leaves a table without clustering columns. */
    public static DomainMetadata none() {
        return DomainMetadata.of(DOMAIN, Json.write(Map.of(COLUMNS, List.of())));
    }

    private static Optional<List<String>> logical(Metadata metadata, List<String> physicalPath) {
        ColumnMapping mapping = ColumnMapping.of(metadata.configuration());
        StructType struct = metadata.schema();
        List<String> path = new ArrayList<>();
        for (String name : physicalPath) {
            int index = mapping.physical(struct).indexOf(name);
            if (index < 0) {
                return Optional.empty();
            }
            path.add(struct.get(index).name());
            struct = struct.get(index).type() instanceof StructType inner ? inner : StructType.of();
        }
        return Optional.of(path);
    }
}
