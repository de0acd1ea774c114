package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.json.Json;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a table's clustering columns from the {@code delta.clustering} domain. */
@Internal
public final class Clustering {
    public static final String DOMAIN = "delta.clustering";
    private static final String COLUMNS = "clusteringColumns";

    private Clustering() {}

    /** Returns the physical path of each clustering column; empty if the table is not clustered. */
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

    /** Returns the logical path of each clustering column. */
    public static List<List<String>> columns(Snapshot snapshot) {
        return physicalColumns(snapshot).stream()
                .flatMap(path -> snapshot.getMetadata().columns().logicalPath(path).stream())
                .toList();
    }

    /**
     * Returns the current logical path of a clustering column that the new metadata lacks, if any.
     */
    static Optional<List<String>> lostColumn(Snapshot snapshot, Metadata next) {
        return physicalColumns(snapshot).stream()
                .filter(path -> next.columns().logicalPath(path).isEmpty())
                .flatMap(path -> snapshot.getMetadata().columns().logicalPath(path).stream())
                .findFirst();
    }

    /** Returns the action that leaves a table without clustering columns. */
    public static DomainMetadata none() {
        return DomainMetadata.of(DOMAIN, Json.write(Map.of(COLUMNS, List.of())));
    }
}
