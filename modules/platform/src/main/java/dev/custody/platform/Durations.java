package dev.custody.platform;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as the API spells them: {@code 500ms}, {@code 10s}, {@code 10m}, {@code 72h}, {@code 7d} or ISO-8601. */
public final class Durations {

    public static final Duration MAX = Duration.ofDays(36_500);

    private static final Pattern SHORT = Pattern.compile("(\\d{1,13}) ?(ms|s|m|h|d)", Pattern.CASE_INSENSITIVE);

    private Durations() {}

    public static Duration parse(String text) {
        Duration duration;
        try {
            duration = read(text.strip());
        } catch (DateTimeParseException | ArithmeticException e) {
            throw Problem.invalid(
                    Fields.quote(text) + " is not a duration. Write it like 500ms, 10s, 10m, 72h, 7d or PT10M.");
        }
        if (duration.isNegative() || duration.compareTo(MAX) > 0) {
            throw Problem.invalid(
                    "The duration %s must be between 0s and %s.".formatted(Fields.quote(text), format(MAX)));
        }
        return duration.truncatedTo(ChronoUnit.MILLIS);
    }

    private static Duration read(String text) {
        Matcher matcher = SHORT.matcher(text);
        if (!matcher.matches()) {
            return Duration.parse(text);
        }
        long amount = Long.parseLong(matcher.group(1));
        return switch (matcher.group(2).toLowerCase(Locale.ROOT)) {
            case "ms" -> Duration.ofMillis(amount);
            case "s" -> Duration.ofSeconds(amount);
            case "m" -> Duration.ofMinutes(amount);
            case "h" -> Duration.ofHours(amount);
            default -> Duration.ofDays(amount);
        };
    }

    /** In the largest unit that loses nothing. */
    public static String format(Duration duration) {
        if (duration.toMillisPart() != 0) {
            return duration.toMillis() + "ms";
        }
        if (duration.isZero() || duration.toSecondsPart() != 0) {
            return duration.toSeconds() + "s";
        }
        if (duration.toMinutesPart() != 0) {
            return duration.toMinutes() + "m";
        }
        return duration.toHoursPart() != 0 ? duration.toHours() + "h" : duration.toDays() + "d";
    }
}
