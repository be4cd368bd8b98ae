package dev.custody.cli.terminal;

import dev.custody.cleanup.Plan.Total;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** Sizes, counts and ages for people. */
public final class Figures {

    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

    private Figures() {}

    /** At most nine characters. */
    public static String size(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
        double amount = bytes / Math.pow(1024, power);
        return String.format(Locale.ROOT, amount < 999.95 ? "%.1f %s" : "%.0f %s", amount, UNITS.get(power - 1));
    }

    /** For a table, where a dash stands for no file. */
    public static String cell(Total total) {
        return total.files() == 0 ? "-" : size(total.bytes());
    }

    public static String sizeInFiles(Total total) {
        return size(total.bytes()) + " in " + count(total.files(), "file");
    }

    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    /** Of an object with {@code files} and {@code bytes}. */
    public static Total total(JsonNode json) {
        return new Total(json.path("files").asLong(0), json.path("bytes").asLong(0));
    }

    public static Total sum(Collection<JsonNode> totals) {
        return Total.sum(totals, Figures::total);
    }

    /** To the second, or a dash for no time. */
    public static String time(JsonNode instant) {
        return instant.stringValueOpt().orElse("-").replaceFirst("\\.\\d+", "");
    }

    public static String age(Instant then, Instant now) {
        Duration age = then.isAfter(now) ? Duration.ZERO : Duration.between(then, now);
        if (age.toHours() >= 48) {
            return age.toDays() + "d";
        }
        return age.toHours() >= 2 ? age.toHours() + "h" : age.toMinutes() + "m";
    }
}
