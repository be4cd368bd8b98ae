package dev.custody.storage;

import static dev.custody.storage.naming.LocationSyntax.FILE;
import static dev.custody.storage.naming.LocationSyntax.SEPARATOR;

import dev.custody.storage.local.LocalPaths;
import dev.custody.storage.naming.Aliases;
import dev.custody.storage.naming.LocationSyntax;
import dev.custody.storage.naming.PathRules;
import dev.custody.storage.naming.PossibleTwins;
import dev.custody.storage.provider.StoreProvider;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An absolute place in a store: {@code file:///data/x} or {@code s3://bucket/x}.
 *
 * <p>It is not a URI, so nothing is percent-decoded. Each place has one spelling, which makes equality and
 * containment a matter of comparing text.
 *
 * <p>Flink picks a file system by the scheme and the authority, so a location can also remember that it was written with
 * others: its {@link #alias()}. That shows only in {@link #spelled()}.
 */
public final class Location implements Comparable<Location> {

    public static final int MAX_BYTES = 1024;

    private final String text;
    private final @Nullable String alias;

    private Location(String text) {
        this(text, null);
    }

    private Location(String text, @Nullable String alias) {
        this.text = text;
        this.alias = alias;
    }

    /**
     * Reads a location as people and other systems spell it.
     *
     * @throws InvalidLocationException naming what is wrong with it
     */
    public static Location parse(String input) {
        return new Location(LocationSyntax.normalize(input));
    }

    /** As {@link #parse}, for a file that another system wrote. In an object store it keeps doubled slashes. */
    public static Location parseKey(String input) {
        return new Location(LocationSyntax.normalizeKey(input));
    }

    /** As {@link #parse}, but remembers the scheme and the authority. */
    public static Location parseSpelled(String input) {
        return parse(input).withAlias(LocationSyntax.topOf(input));
    }

    /**
     * As {@link #parse}, for a path that another system needs. Where that would refuse it, this tries {@link #inUnknownStore}.
     */
    public static Optional<Location> mentioned(String input) {
        try {
            return Optional.of(parse(input));
        } catch (InvalidLocationException e) {
            return inUnknownStore(input);
        }
    }

    /**
     * For a path that tells only its kind of store: {@code viewfs://all/x} becomes {@code hdfs://?/x}. That lies in no root, so
     * it serves only to keep its {@link #possibleTwinIn possible twins}.
     */
    public static Optional<Location> inUnknownStore(String input) {
        return PossibleTwins.inUnknownStore(input);
    }

    /** True if the text may have a secret before its path, so that no message may quote it. Azure has a container there. */
    public static boolean mayHoldLogin(String text) {
        return LocationSyntax.mayHoldLogin(text);
    }

    public static Location of(Path path) {
        return parse(path.toAbsolutePath().normalize().toString());
    }

    /** Takes back the exact text of a location, such as one that was listed and then stored, without judging it. */
    public static Location verbatim(String text) {
        if (text.startsWith("file:")) {
            return new Location(text);
        }
        String written = LocationSyntax.topOf(text);
        return Aliases.canonical(written)
                .filter(top -> !top.equals(written))
                .map(top -> new Location(top + text.substring(written.length())).withAlias(written))
                .orElseGet(() -> new Location(text));
    }

    /** Refuses a relative path that could leave its directory, or that two stores would read differently. */
    public static void requirePath(String path) {
        PathRules.requireRelative(path);
    }

    /** The location of a relative path below this one. */
    public Location resolve(String path) {
        requirePath(path);
        Location child = listed(path);
        PathRules.requireShort(child.text, child.text);
        return child;
    }

    /** What a store has listed in this directory. The name is taken as it is. */
    public Location listed(String name) {
        return new Location(asPrefix() + name);
    }

    /** What the text of everything below this location starts with. */
    public String asPrefix() {
        return text.endsWith("/") ? text : text + "/";
    }

    /**
     * The place that this may be in the other's store. A name node has more names than Custody can know, and Hadoop takes a bare
     * path to lie on it, so the same path there may be this very file. That is a reason to keep it, and never one to delete it.
     *
     * @return empty if this is known to lie in that store, or known not to
     */
    public Optional<Location> possibleTwinIn(Location other) {
        return PossibleTwins.in(text, other.text).map(Location::new);
    }

    /** Whether the other is this location or its {@link #possibleTwinIn possible twin}. */
    public boolean mayBe(Location other) {
        return equals(other) || possibleTwinIn(other).filter(other::equals).isPresent();
    }

    /** Whether this location or its {@link #possibleTwinIn possible twin} contains the other. */
    public boolean mayContain(Location other) {
        return possibleTwinIn(other).orElse(this).contains(other);
    }

    /** True if its store may also go by names that pass for another store's. */
    public boolean hasUnknownNames() {
        return PossibleTwins.hasUnknownNames(text);
    }

    /** See {@link #inUnknownStore}. */
    public boolean isInUnknownStore() {
        return PossibleTwins.isInUnknownStore(text);
    }

    /** Whether the other is this location or lies below it. {@code t} does not contain {@code t_2}. */
    public boolean contains(Location other) {
        return other.text.startsWith(text)
                && (other.text.length() == text.length()
                        || text.endsWith("/")
                        || other.text.charAt(text.length()) == '/');
    }

    public boolean overlaps(Location other) {
        return contains(other) || other.contains(this);
    }

    /** The path of a location below this one. */
    public String relativize(Location below) {
        int start = text.endsWith("/") ? text.length() : text.length() + 1;
        if (!contains(below) || below.text.length() < start) {
            throw new IllegalArgumentException(below + " is not below " + this);
        }
        return below.text.substring(start);
    }

    /** Empty for a bucket and for the top of the file system. */
    public Optional<Location> parent() {
        int slash = text.lastIndexOf('/');
        int top = text.indexOf(SEPARATOR) + SEPARATOR.length();
        if (slash < top || (slash == top && text.endsWith("/"))) {
            return Optional.empty();
        }
        return Optional.of(new Location(text.substring(0, slash == top ? slash + 1 : slash)));
    }

    /** Its bucket, or the top of its file system. */
    public Location top() {
        return new Location(isLocal() ? FILE + "/" : LocationSyntax.topOf(text));
    }

    /** One more than its parent's, below the top. */
    public int depth() {
        return (int) text.chars().filter(character -> character == '/').count();
    }

    /** The last segment. */
    public String name() {
        return text.substring(text.lastIndexOf('/') + 1);
    }

    /**
     * How it was written, if not in the store's own way: a scheme such as {@code s3a}, or, where the scheme does not tell
     * the authority, all that stood before the path, such as {@code hdfs://node-1:8020}.
     */
    public @Nullable String alias() {
        return alias;
    }

    /**
     * The same place, written with the {@link #alias()} of this or another location. Of an alias that names another bucket or
     * cluster only the scheme is taken, and one from another kind of store is ignored.
     */
    public Location withAlias(@Nullable String other) {
        return new Location(text, other == null || isLocal() ? null : Aliases.fit(text, other));
    }

    /** The text for whoever will open this location. */
    public String spelled() {
        return alias == null ? text : Aliases.spell(text, alias);
    }

    /** Whether one provider serves both, so that the alias of one says how to write the other. */
    public boolean isInSameKindOfStore(Location other) {
        return LocationSyntax.schemeOf(text).equals(LocationSyntax.schemeOf(other.text));
    }

    /** True where a directory is only a prefix of keys, and at most has a marker object that stands for it. */
    public boolean isInObjectStore() {
        return !isLocal() && provider().isObjectStore();
    }

    StoreProvider provider() {
        return LocationSyntax.providerOf(text).orElseThrow();
    }

    public boolean isLocal() {
        return text.startsWith(FILE);
    }

    /** The path on disk, or a {@link StorageException} if the locale that Java started in cannot spell it. */
    public Path toPath() {
        if (!isLocal()) {
            throw new IllegalStateException(this + " is not on a local disk");
        }
        try {
            return Path.of(text.substring(FILE.length()));
        } catch (InvalidPathException e) {
            throw LocalPaths.unspellable(this, e);
        }
    }

    @Override
    public int compareTo(Location other) {
        return text.compareTo(other.text);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Location location && text.equals(location.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
