package io.deltaj.flink.sink.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;

import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

class CommitWatchTest {
    private final CommitWatch watch = new CommitWatch();

    @Test
    void itLooksOnlyBetweenAFlushAndItsCommit() {
        assertThat(watch.nextPause()).isEmpty();
        assertThat(watch.renew()).isFalse();

        watch.flushed(List.of(AddFile.of("a%20b", Map.of(), 1, 1)));
        watch.saw("another");
        assertThat(watch.nextPause()).isPresent();
        assertThat(watch.renew()).isTrue();

        watch.saw("a b");
        assertThat(watch.nextPause()).isEmpty();
        assertThat(watch.renew()).isFalse();
    }

    @Test
    void itOutwaitsACheckpointAndThenGivesUp() {
        watch.flushed(List.of());

        assertThat(pauses())
                .hasSizeLessThan(20)
                .satisfies(
                        all ->
                                assertThat(all.stream().mapToLong(Duration::toSeconds).sum())
                                        .isGreaterThan(600));
        assertThat(Stream.generate(watch::renew).limit(20)).contains(true).endsWith(false);
        assertThat(pauses()).isNotEmpty();
        assertThat(pauses()).isEmpty();
    }

    private List<Duration> pauses() {
        return Stream.generate(watch::nextPause)
                .limit(100)
                .takeWhile(Optional::isPresent)
                .map(Optional::get)
                .toList();
    }
}
