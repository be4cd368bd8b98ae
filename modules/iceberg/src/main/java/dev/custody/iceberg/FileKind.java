package dev.custody.iceberg;

/** What a file is to its table. The names are stored with notes. */
enum FileKind {
    METADATA("metadata file"),
    STATISTICS("statistics file"),
    MANIFEST_LIST("manifest list"),
    MANIFEST("manifest"),
    CONTENT("data or delete file");

    private final String words;

    FileKind(String words) {
        this.words = words;
    }

    String words() {
        return words;
    }
}
