package dev.custody.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InputTest {

    @TempDir
    Path temp;

    @Test
    void givesTheSameWordsWhereverItIsResumed() throws IOException {
        Path file = Files.writeString(temp.resolve("text"), "\uFEFFThe naïve—CAFÉ, 東京\r\n\n  it's 42\u001b[0m end");
        List<String> expected = List.of("the", "naïve", "café", "東京", "it", "s", "42", "0m", "end");

        for (int cut = 0; cut <= expected.size(); cut++) {
            List<String> words = new ArrayList<>();
            try (Input first = new Input(file);
                    Input second = new Input(file)) {
                words.addAll(first.read(cut));
                second.resumeAt(first.position());
                words.addAll(second.read(100));

                assertThat(words).isEqualTo(expected);
                assertThat(second.words()).isEqualTo(expected.size());
                assertThat(second.isExhausted()).isTrue();
            }
        }
    }

    @Test
    void resumesInACopyButNotInOtherTextOfTheSameSize() throws IOException {
        try (Input original = new Input(Files.writeString(temp.resolve("a"), "one two three"));
                Input copy = new Input(Files.writeString(temp.resolve("b"), "one two three"));
                Input other = new Input(Files.writeString(temp.resolve("c"), "one two threw"))) {
            original.read(1);

            copy.resumeAt(original.position());

            assertThat(copy.read(5)).containsExactly("two", "three");
            assertThatThrownBy(() -> other.resumeAt(original.position()))
                    .hasMessageContainingAll(temp.resolve("a").toString(), "has other text", "--fresh");
        }
    }

    @Test
    void givesNoPositionInAFileThatChangesUnderIt() throws IOException {
        Path file = Files.writeString(temp.resolve("text"), "one two");
        try (Input input = new Input(file)) {
            Files.writeString(file, " three", StandardOpenOption.APPEND);

            assertThatThrownBy(input::position).hasMessageContaining("changed while it was being counted");
        }
    }

    @Test
    void refusesAnEndlessWord() throws IOException {
        try (Input input = new Input(Files.writeString(temp.resolve("blob"), "x".repeat((1 << 20) + 1)))) {
            assertThatThrownBy(() -> input.read(1)).hasMessageContaining("over 1 MiB without a space");
        }
    }
}
