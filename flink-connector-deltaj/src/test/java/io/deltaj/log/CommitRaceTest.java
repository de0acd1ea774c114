package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.log.action.AddFile;

import org.junit.jupiter.api.Test;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

class CommitRaceTest extends TransactionTestBase {
    private static final int ROUNDS = 25;

    /** Starts a transaction, and commits it when told to, so that both racers want one version. */
    static final class Racer {
        private Racer() {}

        public static void main(String[] args) throws IOException {
            LogOnlyTable table = LogOnlyTable.open(args[0]);
            for (int round = 0; round < ROUNDS; round++) {
                Transaction transaction = table.begin();
                System.out.println(transaction.readVersion());
                if (System.in.read() < 0) {
                    return;
                }
                System.out.println(LogOnlyTable.commit(transaction, file(args[1] + round, "x")));
                if (System.in.read() < 0) {
                    return;
                }
            }
        }
    }

    @Test
    void twoProcessesThatWantOneVersionGetItAndTheNext() throws Exception {
        LogOnlyTable table =
                create(Map.of("delta.enableRowTracking", "true", "delta.checkpointInterval", "99"));
        List<Process> racers = List.of(start("a"), start("b"));
        try {
            for (long read = 0; read < 2 * ROUNDS; read += 2) {
                assertThat(answers(racers)).containsExactly(read, read);
                release(racers);
                assertThat(answers(racers)).containsExactlyInAnyOrder(read + 1, read + 2);
                release(racers);
            }
        } finally {
            for (Process racer : racers) {
                racer.destroyForcibly().waitFor();
            }
        }

        assertThat(table.latest().getAllFiles())
                .extracting(AddFile::baseRowId)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 2 * ROUNDS).mapToObj(i -> 10 * i).toList());
    }

    private Process start(String name) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx128m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Racer.class.getName(),
                        folder.toString(),
                        name)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static List<Long> answers(List<Process> racers) throws IOException {
        List<Long> answers = new ArrayList<>();
        for (Process racer : racers) {
            BufferedReader out = racer.inputReader(UTF_8);
            answers.add(Long.valueOf(out.readLine()));
        }
        return answers;
    }

    private static void release(List<Process> racers) throws IOException {
        for (Process racer : racers) {
            racer.getOutputStream().write(1);
            racer.getOutputStream().flush();
        }
    }
}
