package io.deltaj.e2e.chaos;

import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;

/**
 * Sends numbered events and changes of keys to Kafka, and knows what the tables must end up with.
 */
final class Traffic {
    private static final int KEYS = 20_000;
    private static final int RECORDS_PER_TICK = 50;

    private final Map<Integer, Long> accounts = new TreeMap<>();
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private final Thread sender;
    private volatile boolean stopped;
    private long sent;

    Traffic(Producer<String, String> producer) {
        sender = new Thread(() -> send(producer), "traffic");
        sender.setDaemon(true);
        sender.start();
    }

    private void send(Producer<String, String> producer) {
        Random random = new Random(1);
        try (producer) {
            while (!stopped) {
                for (int i = 0; i < RECORDS_PER_TICK; i++, sent++) {
                    int key = random.nextInt(KEYS);
                    boolean deletes = random.nextInt(10) == 0;
                    accounts.compute(key, (k, old) -> deletes ? null : sent);
                    String row = "{\"k\":%d,\"v\":%d,\"p\":%d}".formatted(key, sent, sent % 3);
                    for (ProducerRecord<String, String> record :
                            List.of(
                                    new ProducerRecord<String, String>(
                                            "events", "{\"id\":" + sent + "}"),
                                    new ProducerRecord<>(
                                            "changes",
                                            "{\"k\":" + key + "}",
                                            deletes ? null : row))) {
                        producer.send(
                                record, (stored, error) -> failure.compareAndSet(null, error));
                    }
                }
                Thread.sleep(100);
            }
        } catch (InterruptedException | RuntimeException e) {
            failure.set(e);
        }
    }

    /** Ends the traffic, and returns how many records each topic got. */
    long stop() throws Exception {
        stopped = true;
        sender.join();
        if (failure.get() != null) {
            throw failure.get();
        }
        return sent;
    }

    /** Returns key, value and partition of each account, as sorted lines. */
    List<String> accounts() {
        return accountsWithout(Set.of());
    }

    /** Leaves out the accounts with these values. No two records have the same value. */
    List<String> accountsWithout(Set<Long> values) {
        return accounts.entrySet().stream()
                .filter(e -> !values.contains(e.getValue()))
                .map(
                        e ->
                                List.of(e.getKey(), e.getValue(), e.getValue() % 3)
                                        .toString()
                                        .replace(" ", ""))
                .sorted()
                .toList();
    }

    /** Returns each partition with its number of accounts and their sum, as sorted lines. */
    List<String> totals() {
        return accounts.values().stream()
                .collect(
                        Collectors.groupingBy(
                                value -> value % 3, Collectors.summarizingLong(value -> value)))
                .entrySet()
                .stream()
                .map(
                        e ->
                                "[%d,%d,%d]"
                                        .formatted(
                                                e.getKey(),
                                                e.getValue().getCount(),
                                                e.getValue().getSum()))
                .sorted()
                .toList();
    }
}
