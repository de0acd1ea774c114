package io.deltaj.e2e.harness;

import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringSerializer;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;

/** A Kafka broker of one process on loopback, whose topics have three partitions. */
public final class Kafka implements AutoCloseable {
    private final String address = "127.0.0.1:" + Programs.freePort();
    private final Process process;
    private final Admin admin;

    public Kafka(Path folder, String... topics) throws Exception {
        String controller = "127.0.0.1:" + Programs.freePort();
        Path settings = folder.resolve("kafka.properties");
        Files.write(
                settings,
                List.of(
                        "process.roles=broker,controller",
                        "node.id=1",
                        "controller.quorum.voters=1@" + controller,
                        "controller.listener.names=CONTROLLER",
                        "listeners=PLAINTEXT://" + address + ",CONTROLLER://" + controller,
                        "log.dirs=" + folder.resolve("kafka"),
                        "offsets.topic.replication.factor=1",
                        "offsets.topic.num.partitions=1"));
        Programs.run(
                "kafka-format",
                java(
                        "kafka.tools.StorageTool",
                        "format",
                        "-t",
                        Uuid.randomUuid().toString(),
                        "-c",
                        settings.toString()));
        process =
                Programs.start(
                        java("kafka.Kafka", settings.toString())
                                .redirectErrorStream(true)
                                .redirectOutput(Programs.newLog("kafka").toFile()));
        admin = Admin.create(Map.of("bootstrap.servers", address));
        admin.createTopics(
                        Arrays.stream(topics)
                                .map(topic -> new NewTopic(topic, 3, (short) 1))
                                .toList())
                .all()
                .get();
    }

    private static ProcessBuilder java(String mainClass, String... args) {
        List<String> command = Programs.java(List.of("-Xmx512m"), "kafka/target/lib/*", mainClass);
        command.addAll(List.of(args));
        return new ProcessBuilder(command);
    }

    public String address() {
        return address;
    }

    public Producer<String, String> producer() {
        return new KafkaProducer<>(
                Map.of("bootstrap.servers", address, "linger.ms", 100),
                new StringSerializer(),
                new StringSerializer());
    }

    /** Returns how many records each partition has that has any, in the topics that match. */
    public Map<TopicPartition, Long> sizes(String topicPattern) throws Exception {
        List<String> topics =
                admin.listTopics().names().get().stream()
                        .filter(Pattern.compile(topicPattern).asMatchPredicate())
                        .toList();
        Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
        for (TopicDescription topic : admin.describeTopics(topics).allTopicNames().get().values()) {
            for (int i = 0; i < topic.partitions().size(); i++) {
                ends.put(new TopicPartition(topic.name(), i), OffsetSpec.latest());
            }
        }
        return positive(admin.listOffsets(ends).all().get(), ListOffsetsResultInfo::offset);
    }

    /** Whether a group has committed the end of each topic that matches. */
    public boolean isConsumed(String topicPattern, String group) throws Exception {
        return positive(
                        admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get(),
                        OffsetAndMetadata::offset)
                .equals(sizes(topicPattern));
    }

    private static <T> Map<TopicPartition, Long> positive(
            Map<TopicPartition, T> values, ToLongFunction<T> offset) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        values.forEach((partition, value) -> offsets.put(partition, offset.applyAsLong(value)));
        offsets.values().removeIf(value -> value <= 0);
        return offsets;
    }

    @Override
    public void close() throws InterruptedException {
        admin.close(Duration.ZERO);
        process.destroyForcibly().waitFor();
    }
}
