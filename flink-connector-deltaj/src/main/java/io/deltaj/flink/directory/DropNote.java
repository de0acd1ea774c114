package io.deltaj.flink.directory;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.Snapshot;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The file that says which table in a folder is being deleted, and at which version. It lies in the
 * log's folder, and {@link FolderRemoval} deletes it last.
 */
final class DropNote {
    static final String NAME = "_deltaj_dropping.json";
    private static final int VERSION = 1;

    private DropNote() {}

    static void write(TableRef table, Snapshot last) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", VERSION);
        json.put("tableId", last.getMetadata().id());
        json.put("tableVersion", last.getVersion());
        try {
            table.storage().put(fileOf(table), Json.write(json).getBytes(UTF_8));
        } catch (IOException e) {
            throw TableError.cannot("drop", table, "%s", e)
                    .causedBy(e)
                    .remedy("Check your access to its folder");
        }
    }

    /**
     * Whether the deletion of the table with this id has begun in a folder, and nobody has
     * committed there since.
     */
    static boolean condemns(TableRef table, String tableId) {
        try {
            JsonFields json =
                    JsonFields.parse(new String(table.storage().readAll(fileOf(table)), UTF_8));
            return json.number("version") == VERSION
                    && json.text("tableId").equals(tableId)
                    && !hasVersionAfter(table, json.number("tableVersion"))
                    && LogProbe.idOf(table.open()).orElse(tableId).equals(tableId);
        } catch (NoSuchFileException | IllegalArgumentException noNote) {
            return false;
        } catch (IOException | UncheckedIOException e) {
            throw LogProbe.unreadable(table.location(), e);
        }
    }

    private static boolean hasVersionAfter(TableRef table, long version) throws IOException {
        try (CloseableIterator<FileStatus> later =
                table.storage()
                        .list(LogPaths.directory(table.location()), LogPaths.prefix(version + 1))) {
            return later.hasNext() && later.next().name().startsWith("0");
        }
    }

    private static Location fileOf(TableRef table) {
        return LogPaths.directory(table.location()).child(NAME);
    }
}
