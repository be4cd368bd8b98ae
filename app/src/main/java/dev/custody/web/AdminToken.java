package dev.custody.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.security.MessageDigest;

/** The token that may do everything. */
public final class AdminToken {

    private final byte[] hash;
    private final String source;

    /** @param source where an operator finds it */
    public AdminToken(String token, String source) {
        this.hash = hash(token);
        this.source = source;
    }

    public String source() {
        return source;
    }

    /** Comparing hashes takes the same time whatever was presented. */
    boolean matches(String presented) {
        return MessageDigest.isEqual(hash, hash(presented));
    }

    private static byte[] hash(String token) {
        return Hashing.sha256().hashString(token, UTF_8).asBytes();
    }
}
