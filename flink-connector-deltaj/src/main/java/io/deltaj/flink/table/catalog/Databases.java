package io.deltaj.flink.table.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.exceptions.CatalogException;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A database is a folder. A comment or properties, if it has any, are one file in there. */
final class Databases {
    private static final String DESCRIPTION = "_deltaj_database.json";
    private static final int VERSION = 1;

    private final Warehouse warehouse;

    Databases(Warehouse warehouse) {
        this.warehouse = warehouse;
    }

    CatalogDatabase get(String name) {
        Location file = warehouse.databaseLocation(name).child(DESCRIPTION);
        try {
            JsonFields json =
                    JsonFields.parse(new String(warehouse.storage().readAll(file), UTF_8));
            if (json.number("version") > VERSION) {
                throw new CatalogException(
                        "%s is from a newer deltaj. Upgrade deltaj.".formatted(file));
            }
            return new CatalogDatabaseImpl(
                    new HashMap<>(json.textMap("properties")), json.optionalText("comment"));
        } catch (NoSuchFileException none) {
            return new CatalogDatabaseImpl(new HashMap<>(), null);
        } catch (IOException | IllegalArgumentException e) {
            throw new CatalogException(
                    "Cannot read %s: %s. Repair or delete the file.".formatted(file, e), e);
        }
    }

    /** Creates a database or replaces its description. */
    void put(String name, CatalogDatabase database) {
        checkOrdinary(name);
        Location folder = warehouse.databaseLocation(name);
        if (database.getProperties().keySet().stream().anyMatch(TableOptions::isStorageKey)) {
            throw new CatalogException(
                    "Database %s cannot keep storage options. Set them on the catalog."
                            .formatted(folder));
        }
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", VERSION);
        json.put("properties", new TreeMap<>(database.getProperties()));
        String comment = database.getComment();
        if (comment != null) {
            json.put("comment", comment);
        }
        try {
            warehouse.storage().createDirectory(folder);
            if (comment == null && database.getProperties().isEmpty()) {
                warehouse.storage().delete(List.of(folder.child(DESCRIPTION)));
            } else {
                warehouse
                        .storage()
                        .put(folder.child(DESCRIPTION), Json.write(json).getBytes(UTF_8));
            }
        } catch (IOException e) {
            throw new CatalogException(
                    "Cannot write to %s: %s. Check the path and the permissions."
                            .formatted(folder, e),
                    e);
        }
    }

    /** Deletes the tables and then the folder, but no file that belongs to no table. */
    void drop(String name) {
        checkOrdinary(name);
        if (name.equals(Warehouse.DEFAULT_DATABASE)) {
            throw new CatalogException("The database `default` always exists. Drop its tables.");
        }
        FolderRemoval removal = new FolderRemoval(warehouse);
        for (Location folder : warehouse.databaseFolders(name)) {
            try {
                if (!removal.isLink(folder)) {
                    empty(folder, removal);
                }
                warehouse.storage().deleteDirectory(folder);
            } catch (IOException | UncheckedIOException e) {
                throw new CatalogException(
                        "Cannot delete %s: %s. Run the statement again.".formatted(folder, e), e);
            }
        }
    }

    private void empty(Location folder, FolderRemoval removal) throws IOException {
        List<Location> children =
                warehouse.storage().list(folder, "").toList().stream()
                        .filter(child -> !child.name().equals(DESCRIPTION))
                        .map(FileStatus::location)
                        .toList();
        for (Location child : children) {
            if (warehouse.find(Warehouse.PATH_DATABASE, child.toString()).isEmpty()) {
                throw new CatalogException(
                        "Database %s holds `%s`, which is no Delta table. Move or delete it first."
                                .formatted(folder, child.name()));
            }
        }
        removal.remove(children);
        warehouse.storage().delete(List.of(folder.child(DESCRIPTION)));
    }

    private static void checkOrdinary(String name) {
        if (Warehouse.isReserved(name)) {
            throw new CatalogException(
                    "The database `%s` is reserved, and cannot be changed. Use another."
                            .formatted(name));
        }
    }
}
