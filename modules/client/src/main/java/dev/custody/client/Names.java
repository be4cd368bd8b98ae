package dev.custody.client;

import java.util.regex.Pattern;

/** Names become parts of routes and of local paths, so they are checked before Custody would check them. */
final class Names {

    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    private Names() {}

    static String require(String what, String name) {
        if (!VALID.matcher(name).matches()) {
            throw new IllegalArgumentException("'" + name + "' cannot name a " + what
                    + ". Use up to 128 letters, digits, '.', '_' and '-', starting with a letter or a digit.");
        }
        return name;
    }
}
