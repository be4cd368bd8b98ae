package dev.custody.client;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** What a worker does with storage. It never deletes there: that is left to Custody. */
interface Store {

    /** Returns once the file is durable at the location. */
    Digest upload(Path file, String location, Cancellation cancellation) throws IOException;

    /** Throws {@link java.nio.file.NoSuchFileException} if nothing is there. */
    InputStream open(String location) throws IOException;
}
