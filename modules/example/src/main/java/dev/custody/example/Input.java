package dev.custody.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The text, read forwards as words. A word is a run of letters and digits, in lower case. */
final class Input implements Closeable {

    /** How far a file was read. An offset means nothing in another file, so this says which one it was. */
    record Position(String file, String sha256, long offset, long words) {}

    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{M}\\p{N}]+");
    private static final int MAX_RUN_BYTES = 1 << 20;

    private final Path file;
    private final FileTime modified;
    private final long size;
    private final String sha256;
    private final InputStream in;
    private long offset;
    private long words;

    Input(Path file) throws IOException {
        this.file = file.toAbsolutePath().normalize();
        this.modified = Files.getLastModifiedTime(file);
        this.size = Files.size(file);
        this.sha256 = sha256(file);
        this.in = new BufferedInputStream(Files.newInputStream(file));
    }

    private static String sha256(Path file) throws IOException {
        try (InputStream bytes = Files.newInputStream(file)) {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            new DigestInputStream(bytes, digest).transferTo(OutputStream.nullOutputStream());
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }

    void resumeAt(Position saved) throws IOException {
        if (!saved.sha256().equals(sha256)) {
            String what = saved.file().equals(file.toString())
                    ? file + " has changed since this checkpoint"
                    : "It counts " + saved.file() + ", and " + file + " has other text";
            throw new Refusal(what + ". Add --fresh to start over, or name another --pipeline.");
        }
        in.skipNBytes(saved.offset());
        offset = saved.offset();
        words = saved.words();
    }

    /** Reads about that many words. It stops only after an ASCII separator, so never inside a word or a character. */
    List<String> read(int wanted) throws IOException {
        List<String> found = new ArrayList<>();
        ByteArrayOutputStream run = new ByteArrayOutputStream();
        long at = offset;
        while (at < size && found.size() < wanted) {
            int next = in.read();
            if (next < 0) {
                throw changed();
            }
            at++;
            boolean separator = next < 0x80 && !Character.isLetterOrDigit(next);
            if (!separator) {
                run.write(next);
            }
            if (run.size() > MAX_RUN_BYTES) {
                throw new Refusal(file + " has over 1 MiB without a space before byte " + at + ". Is it text?");
            }
            if ((separator || at == size) && run.size() > 0) {
                WORD.matcher(run.toString(UTF_8))
                        .results()
                        .forEach(word -> found.add(word.group().toLowerCase(Locale.ROOT)));
                run.reset();
            }
        }
        offset = at;
        words += found.size();
        return found;
    }

    /** Refuses once the file has been written to, since what was read may then not be what was hashed. */
    Position position() throws IOException {
        if (Files.size(file) != size || !Files.getLastModifiedTime(file).equals(modified)) {
            throw changed();
        }
        return new Position(file.toString(), sha256, offset, words);
    }

    private Refusal changed() {
        return new Refusal(file + " changed while it was being counted. Run again with --fresh.");
    }

    boolean isExhausted() {
        return offset == size;
    }

    long words() {
        return words;
    }

    int percent() {
        return size == 0 ? 100 : (int) (100.0 * offset / size);
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
