package io.deltaj.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.deltaj.storage.FileStatus;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;

import org.junit.jupiter.api.Test;

import java.io.EOFException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** What every store must do. */
public abstract class StorageContract {
    protected abstract Storage storage();

    /** Returns an empty folder that is the same throughout one test. */
    protected abstract Location root();

    @Test
    void largeFileIsReadWholeAndByPosition() throws Exception {
        byte[] content = new byte[20_000_000];
        new Random(1).nextBytes(content);
        Location file = root().child("a b/100%+\uD83D\uDE00");
        try (OutputFile out = storage().create(file)) {
            out.write(content[0]);
            out.write(content, 1, 99);
            out.write(content, 100, content.length - 100);
            assertThat(out.position()).isEqualTo(content.length);
            assertThat(out.finish().size()).isEqualTo(content.length);
        }

        assertThat(Arrays.mismatch(storage().readAll(file), content)).isEqualTo(-1);
        try (InputFile in = storage().open(file)) {
            byte[] part = new byte[600_002];
            in.readFully(7_000_000, part, 2, 600_000);
            assertThat(Arrays.mismatch(part, 2, part.length, content, 7_000_000, 7_600_000))
                    .isEqualTo(-1);
            assertThat(in.length()).isEqualTo(content.length);
            assertThatThrownBy(() -> in.readFully(content.length - 1, part, 0, 2))
                    .isInstanceOf(EOFException.class);
        }
    }

    @Test
    void unfinishedFilesLeaveNothingAndReplaceNothing() throws Exception {
        Location kept = root().child("kept");
        storage().put(kept, new byte[] {1});
        storage().put(kept, new byte[] {2});
        try (OutputFile created = storage().create(root().child("new"));
                OutputFile replaced = storage().replace(kept)) {
            created.write(new byte[12_000_000]);
            replaced.write(3);
        }

        assertThat(storage().list(root(), "").toList())
                .extracting(FileStatus::name)
                .containsExactly("kept");
        assertThat(storage().readAll(kept)).containsExactly(2);
    }

    @Test
    void oneOfManyRacersPutsAName() throws Exception {
        int racers = 6;
        Location file = root().child("_delta_log/0.json");
        CyclicBarrier start = new CyclicBarrier(racers);
        ExecutorService threads = Executors.newFixedThreadPool(racers);
        List<Byte> winners = new ArrayList<>();
        try {
            List<Callable<Byte>> puts =
                    IntStream.range(0, racers)
                            .<Callable<Byte>>mapToObj(
                                    racer ->
                                            () -> {
                                                start.await();
                                                try {
                                                    storage()
                                                            .putIfAbsent(
                                                                    file,
                                                                    new byte[] {
                                                                        (byte) ('a' + racer), '\n'
                                                                    });
                                                    return (byte) ('a' + racer);
                                                } catch (FileAlreadyExistsException lost) {
                                                    return null;
                                                }
                                            })
                            .toList();
            for (Future<Byte> put : threads.invokeAll(puts)) {
                if (put.get() != null) {
                    winners.add(put.get());
                }
            }
        } finally {
            threads.shutdown();
        }

        assertThat(winners).containsExactly(storage().readAll(file)[0]);
        assertThat(storage().list(file.parent(), "").toList())
                .extracting(FileStatus::name)
                .containsExactly("0.json");
    }

    @Test
    void listsDirectChildrenInOrderFromAName() throws Exception {
        for (String name : List.of("c", "a", "b/deep/x", "d")) {
            storage().put(root().child(name), new byte[3]);
        }
        storage().createDirectory(root().child("e"));

        assertThat(storage().list(root(), "a").toList())
                .extracting(FileStatus::location, FileStatus::isDirectory)
                .containsExactly(
                        tuple(root().child("b"), true),
                        tuple(root().child("c"), false),
                        tuple(root().child("d"), false),
                        tuple(root().child("e"), true));
        assertThat(storage().list(root(), "b").toList())
                .extracting(FileStatus::name)
                .containsExactly("c", "d", "e");
        assertThat(storage().status(root().child("c")).orElseThrow().size()).isEqualTo(3);
    }

    @Test
    void fileLooksTheSameListedOrAskedFor() throws Exception {
        storage().put(root().child("file"), new byte[3]);

        assertThat(storage().list(root(), "").toList())
                .containsExactly(storage().status(root().child("file")).orElseThrow());
    }

    @Test
    void missingThingsAreEmptyOrNamed() throws Exception {
        Location missing = root().child("missing");
        storage().put(root().child("file"), new byte[1]);

        assertThat(storage().status(missing)).isEmpty();
        assertThat(storage().status(root().child("file/below"))).isEmpty();
        assertThat(storage().list(missing, "").toList()).isEmpty();
        assertThatThrownBy(() -> storage().readAll(missing))
                .isInstanceOf(NoSuchFileException.class)
                .hasMessageContaining("missing");
    }

    @Test
    void deletePassesOverMissingNamesAndFullFolders() throws Exception {
        storage().put(root().child("full/x"), new byte[1]);
        storage().put(root().child("file"), new byte[1]);
        storage().createDirectory(root().child("empty"));

        assertThat(storage().isDirectory(root().child("empty"))).isTrue();
        assertThat(storage().isDirectory(root().child("file"))).isFalse();

        storage().delete(List.of(root().child("missing"), root().child("file")));
        for (String folder : List.of("missing", "full", "empty")) {
            storage().deleteDirectory(root().child(folder));
        }

        assertThat(storage().list(root(), "").toList())
                .extracting(FileStatus::name)
                .containsExactly("full");
    }
}
