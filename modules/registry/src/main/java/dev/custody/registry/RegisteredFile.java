package dev.custody.registry;

import org.jspecify.annotations.Nullable;

/** A file that the registry has a row for. */
record RegisteredFile(
        long id,
        String path,
        long size,
        boolean shared,
        @Nullable String checksum) {

    static RegisteredFile of(long id, StateFile file) {
        return new RegisteredFile(id, file.path(), file.size(), file.shared(), file.checksum());
    }

    StateFile described() {
        return new StateFile(path, size, shared, checksum);
    }
}
