package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.commit;
import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Iterators;
import io.deltaj.log.files.CommitStore;
import io.deltaj.log.files.FileCommitStore;
import io.deltaj.log.files.ListedVersions;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.history.VersionUnavailableException;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;

/** The whole log works on a store whose commits are not files with a version's name. */
class CommitStoreTest extends TransactionTestBase {
    private final Storage storage = Storage.of(Map.of());
    private Location root;
    private CommitStore store;

    /** Stages each commit under a random name, and ratifies it in memory. It publishes nothing. */
    private final class StagingStore implements CommitStore {
        private final CommitStore published = new FileCommitStore(root, storage);
        private final NavigableMap<Long, LogFile> ratified = new ConcurrentSkipListMap<>();

        @Override
        public Optional<LogFile> find(long version) throws IOException {
            return ratified.containsKey(version)
                    ? Optional.of(ratified.get(version))
                    : published.find(version);
        }

        @Override
        public CloseableIterator<LogFile> listFrom(long version) throws IOException {
            List<LogFile> files = new ArrayList<>(published.listFrom(version).toList());
            files.addAll(ratified.tailMap(version).values());
            files.sort(Comparator.comparingLong(LogFile::version));
            return Iterators.of(files);
        }

        @Override
        public void putIfAbsent(long version, byte[] content) throws IOException {
            String name = "_staged_commits/" + UUID.randomUUID() + ".json";
            Location location = LogPaths.directory(root).child(name);
            storage.put(location, content);
            FileStatus staged = storage.status(location).orElseThrow();
            LogFile file =
                    new LogFile(
                            LogFile.Kind.COMMIT,
                            version,
                            version,
                            1,
                            name,
                            staged.size(),
                            staged.modificationTime());
            if (ratified.putIfAbsent(version, file) != null) {
                throw new FileAlreadyExistsException("version " + version);
            }
        }
    }

    @BeforeEach
    void createTableWithOnePublishedCommit() {
        create(Map.of());
        root = Location.parse(folder.toString());
        store = new StagingStore();
    }

    private LogOnlyTable openThroughStore() {
        return track(new LogOnlyTable(DeltaLog.open(root, storage, store)));
    }

    @Test
    void stagedCommitsAreReadLikePublishedOnes() {
        LogOnlyTable writer = openThroughStore();
        writer.commit(file("a", "Oslo"));
        writer.commit(file("b", "Rome"));

        LogOnlyTable reader = openThroughStore();
        DeltaLog log = reader.log();
        assertThat(reader.paths()).containsExactly("a", "b");
        assertThat(log.getSnapshotForVersionAsOf(1).getAllFiles()).hasSize(1);
        assertThat(log.getChanges(0, true).toList())
                .extracting(VersionLog::getVersion)
                .containsExactly(0L, 1L, 2L);
        assertThat(log.getVersionBeforeOrAtTimestamp(Long.MAX_VALUE)).isEqualTo(2);
        assertThat(log.versionsFrom(1)).isEqualTo(new ListedVersions(1, 2));
        assertThat(log.versionsFrom(3)).isEqualTo(new ListedVersions(Long.MAX_VALUE, -1));
        assertThat(folder.resolve("_delta_log/00000000000000000001.json")).doesNotExist();
    }

    @Test
    void storeDecidesARaceAndTheLoserMovesOn() {
        LogOnlyTable loser = openThroughStore();
        Transaction late = loser.begin();
        openThroughStore().commit(file("first", "Oslo"));

        assertThat(commit(late, file("second", "Rome"))).isEqualTo(2);
        assertThat(loser.paths()).containsExactly("first", "second");
    }

    @Test
    void versionOrTimeOutsideTheHistoryIsUnavailable() {
        LogOnlyTable table = openThroughStore();
        table.commit(file("a", "Oslo"));

        assertThatThrownBy(() -> table.log().getSnapshotForVersionAsOf(2))
                .isInstanceOf(VersionUnavailableException.class)
                .hasMessageContaining("0 to 1");
        assertThatThrownBy(() -> table.log().snapshotAt(Instant.EPOCH))
                .isInstanceOf(VersionUnavailableException.class);
    }
}
