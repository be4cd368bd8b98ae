package dev.custody.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WordCountTest {

    @TempDir
    Path temp;

    /** The token file is absent, so no run gets as far as a server. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @/absent                          | absent is not a file that can be read
            @/.                               | is not a file that can be read
            @/text --shards 0                 | --shards must be from 1 to 64
            @/text --rate 0                   | --rate must be at least 1
            @/text --interval 5               | --interval must be at least 100
            @/text --fresh --restore /x       | not both
            @/text --output @/./text          | would overwrite the input
            @/text --output @/absent/counts   | a directory that exists
            @/text                            | Start Custody first
            """)
    void aMistakeGetsOneLineThatNamesIt(String arguments, String expected) throws IOException {
        Files.writeString(temp.resolve("text"), "some words");
        String[] args = Arrays.stream((arguments + " --token-file @/no-token").split(" "))
                .map(argument -> argument.replace("@", temp.toString()))
                .toArray(String[]::new);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();

        int status = WordCount.run(new PrintWriter(out), new PrintWriter(err), args);

        assertThat(status).isEqualTo(1);
        assertThat(err.toString()).hasLineCount(1).contains(expected);
        assertThat(out.toString()).isEmpty();
        assertThat(temp.resolve("text")).hasContent("some words");
    }
}
