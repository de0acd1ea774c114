package io.deltaj.flink.sink.compact;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.json.Json;
import io.deltaj.storage.Location;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/**
 * A table version up to which all misspelled paths are repaired. For a large table it is saved in a
 * side file, so that the next job need not scan the file list. The side file is only a cache.
 */
record CheckedVersion(String tableId, long version) {
    private static final Logger LOG = LoggerFactory.getLogger(CheckedVersion.class);

    static Optional<CheckedVersion> load(DeltaLog log) {
        try {
            Map<String, Object> fields =
                    Json.parseObject(new String(log.storage().readAll(file(log)), UTF_8));
            return fields.get("tableId") instanceof String id
                            && fields.get("version") instanceof Long version
                    ? Optional.of(new CheckedVersion(id, version))
                    : Optional.empty();
        } catch (IOException | IllegalArgumentException e) {
            LOG.debug("Cannot read {}", file(log), e);
            return Optional.empty();
        }
    }

    void save(DeltaLog log) {
        try {
            String json = Json.write(Map.of("tableId", tableId, "version", version));
            log.storage().put(file(log), json.getBytes(UTF_8));
        } catch (IOException e) {
            LOG.debug("Cannot write {}", file(log), e);
        }
    }

    private static Location file(DeltaLog log) {
        return log.root().child("_deltaj/checked-paths-v1.json");
    }
}
