package dev.custody.client;

import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/** A local file of a snapshot, with its name below its task's directory. */
record SnapshotFile(String name, Path path, boolean shared, BasicFileAttributes attributes) {

    /** Equal for two hard links to one unchanged file. */
    record Identity(Object inode, FileTime modified) {}

    long size() {
        return attributes.size();
    }

    /** Null on a file system that cannot tell. */
    @Nullable
    Identity identity() {
        Object inode = attributes.fileKey();
        return inode == null ? null : new Identity(inode, attributes.lastModifiedTime());
    }
}
