package dev.custody.flink.audit;

import java.util.regex.Pattern;

/** Flink's job ids, as its REST API and its directories spell them. */
public final class JobIds {

    private static final Pattern ID = Pattern.compile("[0-9a-f]{32}");

    private JobIds() {}

    public static boolean isOne(String text) {
        return ID.matcher(text).matches();
    }
}
