package dev.custody.flink.cli;

import java.util.Locale;
import java.util.regex.Pattern;

/** The audit's advice names the API's fields, and here those are options. */
final class OptionNames {
    private static final Pattern FIELD =
            Pattern.compile("(?<=^| )(ended(?=Jobs)|retire(?=Jobs)|idle(?=For))(Jobs|For)(?=[ ,.])");

    private OptionNames() {}

    static String in(String advice) {
        return FIELD.matcher(advice)
                .replaceAll(
                        field -> "--" + field.group(1) + "-" + field.group(2).toLowerCase(Locale.ROOT));
    }
}
