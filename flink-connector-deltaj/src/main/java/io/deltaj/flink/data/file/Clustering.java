package io.deltaj.flink.data.file;

import io.deltaj.log.Snapshot;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.json.Json;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.List;

/** The columns by which a table asks to be clustered. */
@Internal
public final class Clustering {
    private static final String DOMAIN = "delta.clustering";

    private Clustering() {}

    /** Returns paths of physical names; none if the table is not clustered. */
    public static List<List<String>> columns(Snapshot snapshot) {
        if (!snapshot.exists() || !snapshot.getProtocol().writerFeatures().contains("clustering")) {
            return List.of();
        }
        DomainMetadata domain = snapshot.domainMetadata().get(DOMAIN);
        List<List<String>> paths = new ArrayList<>();
        if (domain != null
                && Json.parseObject(domain.configuration()).get("clusteringColumns")
                        instanceof List<?> columns) {
            for (Object column : columns) {
                List<?> names = column instanceof List<?> nested ? nested : List.of(column);
                paths.add(names.stream().map(String::valueOf).toList());
            }
        }
        return paths;
    }
}
