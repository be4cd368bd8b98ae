package dev.custody.iceberg;

import dev.custody.platform.Fields;
import dev.custody.storage.InvalidLocationException;
import dev.custody.storage.Location;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writers and listings spell one file in many ways, and a file that is not recognized would pass for an orphan. */
final class Spelling {

    private static final Pattern SCHEME = Pattern.compile("(?i)^(file:(//localhost(?=/))?|s3[anp]?://)");
    private static final Pattern IDLE_SEGMENTS = Pattern.compile("/(\\.?/)+");

    private Spelling() {}

    /** The one location of a path. What is no place in any store, such as {@code hdfs://x}, lies in no directory. */
    static Location of(String path) {
        Matcher scheme = SCHEME.matcher(path);
        boolean hasScheme = scheme.find();
        String rest = hasScheme ? path.substring(scheme.end()) : path;
        String prefix = hasScheme && Character.toLowerCase(path.charAt(0)) == 's' ? "s3://" : "";
        try {
            return Location.parse(prefix + IDLE_SEGMENTS.matcher(rest).replaceAll("/"));
        } catch (InvalidLocationException e) {
            return Location.verbatim("foreign:" + Fields.oneLine(path));
        }
    }
}
