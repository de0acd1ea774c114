package io.deltaj.log.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.files.FileCommitStore;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

class LatestStateTest {
    @TempDir Path root;
    private RawLog raw;
    private LatestState latest;
    private long nanos;

    @BeforeEach
    void follow() {
        raw = new RawLog(root).create().appendUntil(2);
        Location table = Location.of(root);
        Storage storage = Storage.of(Map.of());
        LogDirectory log = new LogDirectory(table, storage, new FileCommitStore(table, storage));
        latest = new LatestState(log, () -> nanos);
        latest.update();
    }

    @Test
    void gapAfterTheLastKnownCommitIsNoticedInTime() throws IOException {
        raw.appendUntil(4).delete(3, 3);
        nanos += LatestState.FULL_CHECK_INTERVAL.toNanos();

        assertThatThrownBy(latest::update).hasMessageContaining("Version 3 ");
    }

    @Test
    void anotherWritersCheckpointIsAdoptedInTime() throws IOException {
        raw.appendUntil(4).checkpoint();
        assertThat(latest.update().orElseThrow().checkpointVersion()).isEqualTo(-1);

        nanos += LatestState.FULL_CHECK_INTERVAL.toNanos();
        assertThat(latest.update().orElseThrow().checkpointVersion()).isEqualTo(4);
    }

    @Test
    void readerFarBehindJumpsToACheckpoint() throws IOException {
        raw.appendUntil(150).checkpoint();
        assertThat(latest.update().orElseThrow().checkpointVersion()).isEqualTo(150);
    }
}
