package dev.custody.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.custody.storage.Location;
import java.util.List;
import java.util.stream.Stream;

/** A checkpoint or savepoint as its tasks wrote it, with the files that they reused. */
record Snapshot(String pipeline, long id, String kind, Location location, List<File> files) {

    /** Its content is its path, so no two files are alike. */
    record File(String task, String path, boolean shared) {

        byte[] content() {
            return path.getBytes(UTF_8);
        }
    }

    String url() {
        return "/pipelines/" + pipeline + "/checkpoints/" + id;
    }

    Location locate(File file) {
        return location.parent().orElseThrow().resolve(file.path());
    }

    Location manifest() {
        return location.resolve("_custody_manifest.json");
    }

    Stream<Location> stored() {
        return Stream.concat(Stream.of(manifest()), files.stream().map(this::locate));
    }

    @Override
    public String toString() {
        return location.toString();
    }
}
