package io.deltaj.flink.data.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.stats.FileStats;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

class RowMoveTest {
    @TempDir Path dir;
    @TempDir Path temporary;
    private Table table;
    private Snapshot base;
    private int rows;
    private CommitInfo info;
    private List<AddFile> adds;
    private List<RemoveFile> removes;

    private record Place(String path, long row) {}

    @AfterEach
    void awaitLog() {
        table.log().awaitMaintenance();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void everyLiveRowIsFoundAgainAndNoOther(int seed) throws IOException {
        Random random = new Random(seed);
        create(random.ints(7, 1, 6000).toArray());
        Map<Integer, Place> written = places();
        deleteSome(random);
        List<RewrittenBin> bins = rewrite(false, 4);
        if (seed % 3 != 0) {
            deleteSome(random);
        }
        if (seed % 2 == 0) {
            String lost = bins.get(0).bin().files().get(1).path();
            table.files().stream()
                    .filter(file -> file.path().equals(lost))
                    .forEach(file -> table.commit("DELETE", List.of(file.remove(1, true))));
        }
        commit(bins);
        Map<Integer, Place> moved = places();
        // Later vectors must not matter.
        deleteSome(random);

        List<RowMove> moves = moves(info, adds, removes);

        assertThat(moves).hasSize(2);
        assertThat(adds).hasSizeGreaterThan(2);
        assertThat(moves.stream().flatMap(move -> move.inputs().stream()))
                .containsExactlyElementsOf(removes.stream().map(f -> f.key().path()).toList());
        assertThat(moves.stream().flatMap(move -> move.outputs().stream()))
                .containsExactlyElementsOf(adds.stream().map(f -> f.key().path()).toList());
        for (int oneIn : new int[] {1, 2, 500}) {
            List<Integer> ids =
                    IntStream.range(0, rows)
                            .filter(id -> random.nextInt(oneIn) == 0)
                            .boxed()
                            .toList();
            Map<String, DeletionVector> asked = vectors(ids, written);
            asked.values().forEach(vector -> vector.add(1 << 20));
            asked.put("another.parquet", DeletionVector.of(1));
            Map<String, DeletionVector> found = new HashMap<>();
            moves.forEach(move -> found.putAll(move.map(asked)));
            assertThat(found).isEqualTo(vectors(ids, moved));
        }
    }

    @Test
    void aRecordThatDoesNotFitTheActionsMeansNoMoves() throws IOException {
        create(10, 10, 10, 10);
        commit(rewrite(false, 2));
        assertThat(moves(info, adds, removes)).hasSize(2);
        AddFile first = adds.get(0);

        assertThat(moves(info, reversed(adds), removes)).isEmpty();
        assertThat(moves(info, adds, reversed(removes))).isEmpty();
        assertThat(moves(info, adds, removes.subList(0, 3))).isEmpty();
        for (AddFile other :
                List.of(
                        first.withPath("other.parquet"),
                        first.withDataChange(true),
                        first.withStats(FileStats.withWideBounds(null, 21)))) {
            assertThat(moves(info, List.of(other, adds.get(1)), removes)).isEmpty();
        }
        String name = "deltaj.rowMoves.v1";
        String value = info.tags().get(name);
        assertThat(value).endsWith(" 10,10>20 10,10>20");
        for (String other : List.of("", "x y", value.replace("10,10", "9,11"))) {
            assertThat(moves(info.with("tags", Map.of(name, other)), adds, removes)).isEmpty();
        }
    }

    @Test
    void sortedRowsAreNoMove() throws IOException {
        create(10, 10);
        commit(rewrite(true, 2));

        assertThat(moves(info, adds, removes)).isEmpty();
    }

    private List<RowMove> moves(CommitInfo commit, List<AddFile> added, List<RemoveFile> removed) {
        return RowMove.in(table.log(), commit, added, removed);
    }

    private static <T> List<T> reversed(List<T> list) {
        List<T> copy = new ArrayList<>(list);
        Collections.reverse(copy);
        return copy;
    }

    private void create(int... sizes) {
        table = TestTables.create(dir, "id INT, noise BIGINT", TestTables.DELETION_VECTORS);
        Random noise = new Random(0);
        for (int size : sizes) {
            table.append(
                    IntStream.range(rows, rows + size)
                            .mapToObj(id -> Row.of(id, noise.nextLong()))
                            .toList());
            rows += size;
        }
    }

    /** Deletes a run of rows, which leaves whole words of a bitmap empty, and scattered rows. */
    private void deleteSome(Random random) {
        int run = random.nextInt(rows);
        int step = 2 + random.nextInt(9);
        table.delete(
                row -> {
                    int id = row.getFieldAs(0);
                    return (id >= run && id < run + 300) || id % step == 1;
                });
    }

    private List<RewrittenBin> rewrite(boolean sort, int filesPerBin) throws IOException {
        base = table.snapshot();
        FileSettings settings =
                FileSettings.of(TableOptions.of(Map.of("path", dir.toString())), base)
                        .withTargetFileSize(10_000);
        BinRewriter rewriter =
                new BinRewriter(
                        table.log().storage(),
                        settings,
                        new WriterResources(200_000, temporary),
                        written -> {});
        List<AddFile> files = Bin.pack(base.getAllFiles(), Long.MAX_VALUE).get(0).files();
        List<RewrittenBin> bins = new ArrayList<>();
        for (int i = 0; i < files.size(); i += filesPerBin) {
            Bin bin = new Bin(files.subList(i, Math.min(files.size(), i + filesPerBin)));
            bins.add(
                    sort
                            ? rewriter.zOrder(bin, List.of(List.of("noise")))
                            : rewriter.concatenate(bin));
        }
        return bins;
    }

    private void commit(List<RewrittenBin> bins) throws IOException {
        long version =
                RewriteCommitter.commit(table.log(), base, bins, Operation.of("OPTIMIZE"))
                        .version()
                        .orElseThrow();
        List<Action> actions = table.log().readCommit(version).orElseThrow().getActions();
        info = only(CommitInfo.class, actions).get(0);
        adds = only(AddFile.class, actions);
        removes = only(RemoveFile.class, actions);
    }

    private static <T> List<T> only(Class<T> type, List<Action> actions) {
        return actions.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /** Reads where each live row is. */
    private Map<Integer, Place> places() throws IOException {
        Map<Integer, Place> places = new HashMap<>();
        for (AddFile file : table.files()) {
            DataFileReader.forEachBatch(
                    table.log().storage(),
                    table.readPlan(),
                    FileSlice.of(file),
                    batch -> {
                        IntVector ids = (IntVector) batch.vectors().column(0);
                        for (int i = 0; i < batch.size(); i++) {
                            places.put(
                                    ids.get(batch.position(i)),
                                    new Place(file.key().path(), batch.rowIndex(i)));
                        }
                    });
        }
        return places;
    }

    private static Map<String, DeletionVector> vectors(
            List<Integer> ids, Map<Integer, Place> places) {
        Map<String, DeletionVector> vectors = new HashMap<>();
        for (int id : ids) {
            Place place = places.get(id);
            if (place != null) {
                vectors.computeIfAbsent(place.path(), path -> new DeletionVector())
                        .add(place.row());
            }
        }
        return vectors;
    }
}
