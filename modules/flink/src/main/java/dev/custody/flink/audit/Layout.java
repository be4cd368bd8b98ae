package dev.custody.flink.audit;

import dev.custody.storage.Location;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a folder stands in the layout that Flink gives a job's state. Only a file that Flink would have named so, in
 * such a folder, can be an orphan.
 *
 * @param jobDirectory the text of the job's directory, with no slash at its end
 */
record Layout(String jobDirectory, Part part) {

    enum Part {
        /** {@code chk-N}. */
        CHECKPOINT,
        /** {@code shared} and {@code taskowned}, with the folders that file merging and ForSt make there. */
        STATE,
        /** {@code dstl}, which lies apart from the checkpoints that refer to it. */
        CHANGELOG
    }

    static final String METADATA = "_metadata";

    private static final String UNFINISHED_METADATA = "._metadata.inprogress.";
    private static final int UUID_LENGTH = 36;
    private static final Pattern JOB_ID = Pattern.compile("[0-9a-f]{32}");
    private static final Pattern FOLDER = Pattern.compile("""
            (?<job>.+)/(?:
                (?<checkpoint>chk-\\d+)
              | shared (?: /job_[0-9a-f]{32}_op_[^/]+ | /op_[^/]+_attempt_\\d+/db )?
              | taskowned (?: /job_[0-9a-f]{32}_tm_[^/]+ )?
              | (?<changelog>dstl)
            )/
            """, Pattern.COMMENTS);

    /** @param folder with a slash at its end */
    static Optional<Layout> of(String folder) {
        Matcher match = FOLDER.matcher(folder);
        if (!match.matches()) {
            return Optional.empty();
        }
        Part part = match.group("changelog") == null ? Part.STATE : Part.CHANGELOG;
        return Optional.of(new Layout(match.group("job"), match.group("checkpoint") == null ? part : Part.CHECKPOINT));
    }

    static boolean isCheckpoint(Location directory) {
        return of(directory + "/")
                .filter(layout -> layout.part() == Part.CHECKPOINT)
                .isPresent();
    }

    static boolean isJobId(String name) {
        return JOB_ID.matcher(name).matches();
    }

    /** Whether Flink gives files in this folder such a name. */
    boolean admits(String name) {
        if (part == Part.CHECKPOINT && name.startsWith(UNFINISHED_METADATA)) {
            return isUuid(name.substring(UNFINISHED_METADATA.length()));
        }
        return isUuid(name) || (part == Part.CHECKPOINT && name.equals(METADATA));
    }

    /** By hand, since it runs for every file. */
    private static boolean isUuid(String name) {
        if (name.length() != UUID_LENGTH) {
            return false;
        }
        for (int i = 0; i < UUID_LENGTH; i++) {
            char c = name.charAt(i);
            boolean dashHere = i == 8 || i == 13 || i == 18 || i == 23;
            if (dashHere ? c != '-' : !isLowerHex(c)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isLowerHex(char c) {
        return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
    }
}
