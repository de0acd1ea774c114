package io.deltaj.flink.sink.committable;

import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What one flush of one writer made durable. It is stored in checkpoints. */
@Internal
public sealed interface WriteResult {

    /** Returns the new data files. */
    List<AddFile> files();

    /**
     * Returns the other files that the commit needs, as encoded URIs relative to the table. A
     * restore checks that they still exist.
     */
    List<String> sideFiles();

    default boolean isEmpty() {
        return false;
    }

    /**
     * A result that does not depend on which file holds which row. If the table changes so that the
     * files no longer fit it, the committer can copy their live rows to new files.
     */
    sealed interface Rewritable extends WriteResult {
        WriteResult withFiles(List<AddFile> rewritten);

        @Override
        default boolean isEmpty() {
            return files().isEmpty() && sideFiles().isEmpty();
        }
    }

    /** Rows to add to the table. */
    record Appended(List<AddFile> files) implements Rewritable {
        public Appended {
            files = List.copyOf(files);
        }

        @Override
        public List<String> sideFiles() {
            return List.of();
        }

        @Override
        public Appended withFiles(List<AddFile> rewritten) {
            return new Appended(rewritten);
        }
    }

    /**
     * Changes by key: first delete the keys in {@code deletedKeyFiles}, then put the live rows of
     * {@code files}.
     *
     * @param merge null unless the changes follow a merge rule. It then has the deletes, and the
     *     files are what the rule gave for the table that the writer saw
     */
    record Upserted(
            List<AddFile> files,
            List<String> deletedKeyFiles,
            @Nullable Hint hint,
            @Nullable MergeInput merge)
            implements Rewritable {
        public Upserted(List<AddFile> files, List<String> deletedKeyFiles, @Nullable Hint hint) {
            this(files, deletedKeyFiles, hint, null);
        }

        public Upserted {
            files = List.copyOf(files);
            deletedKeyFiles = List.copyOf(deletedKeyFiles);
        }

        /**
         * Returns the result as an upsert. Appended rows are puts: the table may have got its key
         * while they were pending, and format 1 stores an upsert without deletes like an append.
         */
        public static Upserted of(WriteResult result) {
            return result instanceof Appended
                    ? new Upserted(result.files(), List.of(), null)
                    : (Upserted) result;
        }

        @Override
        public List<String> sideFiles() {
            MarkFile marks = merge == null ? null : merge.marks();
            return Stream.concat(inputFiles(), Stream.ofNullable(marks).map(MarkFile::path))
                    .toList();
        }

        private Stream<String> inputFiles() {
            return merge == null
                    ? deletedKeyFiles.stream()
                    : merge.eventFiles().stream().map(AddCdcFile::path);
        }

        /** Returns the URIs of the files that nothing needs once the result is committed. */
        public List<String> temporaryFiles() {
            return Stream.concat(inputFiles(), Stream.ofNullable(hint == null ? null : hint.file()))
                    .toList();
        }

        /** Drops the hint, which names rows of the old files. */
        @Override
        public Upserted withFiles(List<AddFile> rewritten) {
            return new Upserted(rewritten, deletedKeyFiles, null, merge);
        }

        /**
         * Takes rewritten events. The rows that were merged with stored ones are then made again.
         */
        public Upserted withEvents(MergeInput rewritten) {
            return new Upserted(
                    rewritten.rule().buildsOnStoredRows() ? List.of() : files,
                    deletedKeyFiles,
                    null,
                    rewritten);
        }

        public Upserted withoutHint() {
            return withFiles(files);
        }
    }

    /**
     * One writer's part of a DELETE, UPDATE or MERGE.
     *
     * @param files the updated rows, and the rows copied out of files without deletion vectors
     * @param replaced the files that lose rows, as the statement read them
     * @param marked the replaced files that stay in the table, with their new deletion vectors
     * @param counts a MERGE's numbers of rows, by the name of their metric in the history
     */
    record Edited(
            List<AddFile> files,
            List<AddFile> replaced,
            List<AddFile> marked,
            List<AddCdcFile> changeFiles,
            long matchedRows,
            long copiedRows,
            Map<String, Long> counts)
            implements WriteResult {
        public Edited {
            files = List.copyOf(files);
            replaced = List.copyOf(replaced);
            marked = List.copyOf(marked);
            changeFiles = List.copyOf(changeFiles);
            counts = Map.copyOf(counts);
        }

        /** Takes the part of a DELETE or UPDATE. */
        public Edited(
                List<AddFile> files,
                List<AddFile> replaced,
                List<AddFile> marked,
                List<AddCdcFile> changeFiles,
                long matchedRows,
                long copiedRows) {
            this(files, replaced, marked, changeFiles, matchedRows, copiedRows, Map.of());
        }

        public Edited withCounts(Map<String, Long> byMetric) {
            return new Edited(
                    files, replaced, marked, changeFiles, matchedRows, copiedRows, byMetric);
        }

        @Override
        public List<String> sideFiles() {
            return changeFiles.stream().map(AddCdcFile::path).toList();
        }
    }
}
