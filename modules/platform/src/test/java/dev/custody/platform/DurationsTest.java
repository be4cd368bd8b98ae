package dev.custody.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {

    @ParameterizedTest
    @CsvSource({
        "500ms,PT0.5S,500ms",
        "90s,PT1M30S,90s",
        "10m,PT10M,10m",
        "36H,PT36H,36h",
        "72h,PT72H,3d",
        "' 7d ',PT168H,7d",
        "pt1m,PT1M,1m",
        "0s,PT0S,0s"
    })
    void readsAndWrites(String text, Duration duration, String written) {
        assertThat(Durations.parse(text)).isEqualTo(duration);
        assertThat(Durations.format(duration)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "10", "1.5h", "-1s", "PT-1S", "10 minutes", "9999999999999d", "P1Y"})
    void refusesWhatItWouldHaveToGuessAt(String text) {
        assertThatThrownBy(() -> Durations.parse(text))
                .isInstanceOf(Problem.class)
                .hasMessageContaining("'" + text + "'");
    }
}
