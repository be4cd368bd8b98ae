package dev.custody.flink.scan.verdict;

import static dev.custody.testkit.flink.FlinkSample.JOB_A;
import static dev.custody.testkit.flink.FlinkSample.JOB_B;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.custody.cleanup.Verdict;
import dev.custody.flink.metadata.FlinkMetadataReader;
import dev.custody.flink.scan.input.ScanEvidence;
import dev.custody.flink.scan.input.ScanInput;
import dev.custody.flink.scan.input.ScanOptions;
import dev.custody.flink.scan.inventory.ScanProgress;
import dev.custody.flink.scan.inventory.StorageContents;
import dev.custody.flink.scan.inventory.StorageReader;
import dev.custody.storage.Location;
import dev.custody.storage.RootSettings;
import dev.custody.storage.Roots;
import dev.custody.storage.StorageException;
import dev.custody.storage.Store;
import dev.custody.testkit.flink.FlinkSample;
import dev.custody.testkit.s3.S3Fault;
import dev.custody.testkit.s3.S3Server;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Directories that real Flink wrote, read by Flink's real reader. */
class SamplesTest {

    /** {@code -Dflips.every=1} tries every bit. */
    private static final int BITS_BETWEEN_FLIPS = Integer.getInteger("flips.every", 61);

    private static final FlinkMetadataReader READER = new FlinkMetadataReader(FlinkMetadataReader.LEAST_HEAP_BYTES);
    private static final S3Server S3 = S3Server.start();
    private static final ScanOptions ALL_ENDED =
            new ScanOptions(Duration.ZERO, Set.of(JOB_A, JOB_B), null, Set.of(), null);

    @TempDir
    Path directory;

    @AfterAll
    static void stop() {
        READER.close();
        S3.close();
    }

    @ParameterizedTest
    @MethodSource("dev.custody.testkit.flink.FlinkSample#all")
    void verdictsOnDiskAreAsExpected(FlinkSample sample) {
        sample.writeTo(directory);

        assertThat(verdicts(RootSettings.of(Location.of(directory), false), READER::read, ALL_ENDED))
                .isEqualTo(sample.verdicts());
    }

    @ParameterizedTest
    @MethodSource("dev.custody.testkit.flink.FlinkSample#all")
    void verdictsOnS3AreAsExpected(FlinkSample sample) {
        Location bucket = S3.newBucket();
        sample.filesAt(bucket.toString().replace("s3:", "s3a:"))
                .forEach((path, content) -> S3.put(bucket.resolve(path), content));

        assertThat(verdicts(S3.settings(bucket, false), READER::read, ALL_ENDED))
                .isEqualTo(sample.verdicts());
    }

    @ParameterizedTest
    @MethodSource("dev.custody.testkit.flink.FlinkSample#all")
    void retiringEveryJobLeavesOnlyTheSavepoints(FlinkSample sample) {
        sample.writeTo(directory);
        ScanOptions retireAll =
                new ScanOptions(Duration.ZERO, Set.of(), Duration.ofDays(1), Set.of(), Duration.ofDays(1));

        assertThat(verdicts(RootSettings.of(Location.of(directory), false), READER::read, retireAll))
                .hasSameSizeAs(sample.filesAt("s3://anywhere"))
                .allSatisfy((path, verdict) ->
                        assertThat(verdict).as(path).isEqualTo(path.startsWith("savepoints/") ? "NEEDED" : "ORPHAN"));
    }

    @Test
    void anotherDeploymentThatCannotBeListedFailsTheScan() {
        Location bucket = S3.newBucket();
        ScanInput input = new ScanInput(
                List.of(bucket.resolve("ours")),
                List.of(bucket.resolve("theirs")),
                ALL_ENDED,
                ScanEvidence.ofStorage(Set.of()),
                Instant.now());
        try (Roots roots = Roots.open(Map.of("state", S3.settings(bucket, false)));
                S3Fault denied =
                        S3.on(S3Server.Kind.LIST, bucket.resolve("theirs")).fail(403)) {
            StateScanner scanner = new StateScanner(roots::containing, FlinkMetadataReader.LEAST_HEAP_BYTES);

            assertThatThrownBy(() -> scanner.run(input, Map::of, file -> {}, ScanProgress.NONE))
                    .isInstanceOf(StorageException.class)
                    .hasMessageContaining("theirs");
            assertThat(denied.hits()).isPositive();
        }
    }

    /** The damaged checkpoint is the only one, so that no other protects its files. */
    @ParameterizedTest
    @CsvSource({
        "c-claim, chk-8",
        "i2-flink-1.15, chk-6",
        "g-changelog, chk-10",
        "f-file-merging, chk-7",
        "e-hashmap-unaligned, chk-5"
    })
    void noFlippedBitCondemnsANeededFile(String name, String checkpoint) throws Exception {
        FlinkSample sample = FlinkSample.named(name);
        String metadata = keepOnly(sample, checkpoint);
        byte[] sound = Files.readAllBytes(directory.resolve(metadata));
        assertThat(orphansIfItRead(sound))
                .doesNotContainAnyElementsOf(sample.needs(metadata))
                .isNotEmpty();

        IntStream.iterate(0, bit -> bit < sound.length * 8, bit -> bit + BITS_BETWEEN_FLIPS)
                .forEach(bit -> {
                    byte[] damaged = sound.clone();
                    damaged[bit / 8] ^= (byte) (1 << bit % 8);
                    assertThat(orphansIfItRead(damaged))
                            .as("bit %d", bit)
                            .doesNotContainAnyElementsOf(sample.needs(metadata));
                });
    }

    /** Flink accepts this one, and loses a subtask's files without a word. */
    @Test
    void aSubtaskThatTakesAnothersIndexIsDamage() throws Exception {
        FlinkSample sample = FlinkSample.named("a-rocksdb-incremental");
        byte[] damaged = Files.readAllBytes(directory.resolve(keepOnly(sample, "chk-7")));
        // Two subtasks follow, and the first of them is number 0.
        int counts = new String(damaged, ISO_8859_1).indexOf("\0\0\0\2\0\0\0\0\0\0\0");
        damaged[counts + 7] = 1;

        assertThat(READER.read(new ByteArrayInputStream(damaged)).toString()).contains("the same index");
        assertThat(orphansIfItRead(damaged)).isEmpty();
    }

    private String keepOnly(FlinkSample sample, String checkpoint) throws Exception {
        sample.writeTo(directory);
        String kept = sample.restorePoints().keySet().stream()
                .filter(path -> path.contains(checkpoint + "/"))
                .findFirst()
                .orElseThrow();
        for (String metadata : sample.restorePoints().keySet()) {
            if (!metadata.equals(kept)) {
                Files.delete(directory.resolve(metadata));
            }
        }
        Path shared = Files.createDirectories(directory.resolve("checkpoints/" + JOB_A + "/shared"));
        Path orphan = Files.createFile(shared.resolve(new UUID(0, 0).toString()));
        Files.setLastModifiedTime(orphan, FileTime.fromMillis(0));
        return kept;
    }

    private Set<String> orphansIfItRead(byte[] metadata) {
        Map<String, String> verdicts = verdicts(
                RootSettings.of(Location.of(directory), false),
                file -> READER.read(new ByteArrayInputStream(metadata)),
                ALL_ENDED);
        verdicts.values().removeIf(verdict -> !verdict.equals(Verdict.ORPHAN.name()));
        return new HashSet<>(verdicts.keySet());
    }

    private static Map<String, String> verdicts(
            RootSettings settings, StorageReader.Reader reader, ScanOptions options) {
        try (Roots roots = Roots.open(Map.of("state", settings))) {
            Location top = roots.all().get(0).location();
            Store store = roots.storeOf(top);
            StorageContents storage = new StorageReader(
                            List.of(top),
                            location -> Optional.of(store).filter(any -> top.contains(location)),
                            reader,
                            10_000,
                            ScanProgress.NONE)
                    .readAll(Map::of, List.of());
            ScanInput input =
                    new ScanInput(List.of(top), List.of(), options, ScanEvidence.ofStorage(Set.of()), Instant.now());
            Map<String, String> verdicts = new TreeMap<>();
            new ScanJudge(storage, input, location -> true, true)
                    .judge(
                            file -> assertThat(verdicts.put(
                                            top.relativize(file.location()),
                                            file.verdict().name()))
                                    .isNull(),
                            ScanProgress.NONE);
            return verdicts;
        }
    }
}
