package dev.custody.ui;

import java.util.List;

/** The start of a list that may be too long to show. */
record Head<T>(List<T> items, int more) {

    static <T> Head<T> of(List<T> all, int most) {
        int shown = Math.min(most, all.size());
        return new Head<>(all.subList(0, shown), all.size() - shown);
    }

    public int total() {
        return items.size() + more;
    }
}
