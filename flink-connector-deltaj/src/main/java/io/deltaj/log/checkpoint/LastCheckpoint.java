package io.deltaj.log.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.Internal;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads and writes {@code _last_checkpoint}, which is used only as a hint of where to start
 * listing.
 */
@Internal
public final class LastCheckpoint {
    private static final Logger LOG = LoggerFactory.getLogger(LastCheckpoint.class);

    private LastCheckpoint() {}

    /** Returns the hinted version, or -1 if the file is missing or unreadable. */
    public static long read(LogDirectory log) {
        try (InputStream in = log.storage().read(LogPaths.lastCheckpoint(log.root()))) {
            String text = new String(in.readNBytes(Json.MAX_LINE_LENGTH), UTF_8);
            return Math.max(-1, JsonFields.parse(text).number("version"));
        } catch (NoSuchFileException e) {
            return -1;
        } catch (IOException | IllegalArgumentException e) {
            LOG.debug("Ignoring _last_checkpoint of table {}", log.root(), e);
            return -1;
        }
    }

    /** Points the hint at a new checkpoint, unless it names a later version that exists. */
    static void advance(LogDirectory log, long version, long actions, long addFiles, long bytes)
            throws IOException {
        long hinted = read(log);
        if (hinted > version && log.commit(hinted).isPresent()) {
            return;
        }
        if (log.root().scheme().equals("file")) {
            // Hadoop keeps a checksum beside each local file. A stale one would make it reject the
            // new content.
            log.storage()
                    .delete(List.of(LogPaths.directory(log.root()).child("._last_checkpoint.crc")));
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("version", version);
        fields.put("size", actions);
        fields.put("sizeInBytes", bytes);
        fields.put("numOfAddFiles", addFiles);
        log.storage()
                .put(
                        LogPaths.lastCheckpoint(log.root()),
                        (Json.write(fields) + '\n').getBytes(UTF_8));
    }
}
