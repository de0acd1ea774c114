package io.deltaj.parquet.read;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.storage.InputFile;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A file's schema and row groups. It is immutable, and can serve several readers. */
@Internal
public final class ParquetFooter {
    final CheckedFooter stored;

    private ParquetFooter(CheckedFooter stored) {
        this.stored = stored;
    }

    /** Reads the footer and leaves the file open. */
    public static ParquetFooter read(InputFile file) throws IOException {
        return UnreadableFile.naming(
                file.location(), () -> new ParquetFooter(CheckedFooter.read(file)));
    }

    public long rowCount() {
        return stored.groups().stream().mapToLong(CheckedFooter.Group::rowCount).sum();
    }

    public List<NotedGroup> notedGroups() {
        return stored.groups().stream()
                .flatMap(group -> NotedGroup.of(stored, group).stream())
                .toList();
    }

    /** Returns a footer with which a reader sees just one of this footer's groups. */
    public ParquetFooter only(NotedGroup noted) {
        return withGroups(List.of(noted.group));
    }

    /** Returns a footer with which a reader skips some of this footer's groups. */
    public ParquetFooter without(List<NotedGroup> skipped) {
        List<CheckedFooter.Group> rest = new ArrayList<>(stored.groups());
        skipped.forEach(noted -> rest.remove(noted.group));
        return withGroups(rest);
    }

    private ParquetFooter withGroups(List<CheckedFooter.Group> groups) {
        return new ParquetFooter(
                new CheckedFooter(
                        stored.metadata(),
                        stored.fields(),
                        groups,
                        stored.tail(),
                        stored.tailStart()));
    }

    /** Returns the file's own columns, without those that no field type can hold. */
    public List<Field> fields() {
        return new OwnFields(stored).of(stored.fields());
    }
}
