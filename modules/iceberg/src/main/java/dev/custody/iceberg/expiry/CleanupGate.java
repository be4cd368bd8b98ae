package dev.custody.iceberg.expiry;

import dev.custody.iceberg.ExpiryIntent;
import dev.custody.iceberg.catalog.Catalogs;
import dev.custody.iceberg.catalog.TableVersion;
import dev.custody.iceberg.table.DirectoryClaims;
import dev.custody.iceberg.table.TableRefusals;
import dev.custody.platform.Problem;
import java.util.List;
import org.springframework.stereotype.Component;

/** Checks a table before any of its files is judged. Every path to a deletion leads through here. */
@Component
public class CleanupGate {

    private final Catalogs catalogs;
    private final TableRefusals refusals;
    private final DirectoryClaims claims;
    private final ExpiryCommits commits;
    private final ExpiryIntentStore intents;

    CleanupGate(
            Catalogs catalogs,
            TableRefusals refusals,
            DirectoryClaims claims,
            ExpiryCommits commits,
            ExpiryIntentStore intents) {
        this.catalogs = catalogs;
        this.refusals = refusals;
        this.claims = claims;
        this.commits = commits;
        this.intents = intents;
    }

    /**
     * Claims the table's directories, and confirms the intents whose commits show in it. Throws if the table is refused
     * or an intent is held. Returns the given version of the table, or a newer one.
     */
    public TableVersion claimAndConfirm(TableVersion loaded) {
        refusals.requireNone(loaded);
        claims.claim(loaded);
        List<ExpiryIntent> open = intents.of(loaded.uuid());
        List<ExpiryIntent> unconfirmed = open.stream()
                .filter(intent -> intent.state() == ExpiryIntent.State.UNCONFIRMED)
                .toList();
        TableVersion table = loaded;
        if (!unconfirmed.isEmpty()) {
            // Metadata that was loaded before an intent was stored cannot show that intent's commit.
            table = catalogs.reload(loaded);
            refusals.requireNone(table);
            claims.claim(table);
            commits.settle(unconfirmed, table);
            open = intents.of(table.uuid());
        }
        open.stream()
                .filter(intent -> intent.state() == ExpiryIntent.State.HELD)
                .findFirst()
                .ifPresent(intent -> {
                    throw Problem.conflict(
                            "REF_LOST",
                            "Nothing of table %s is deleted. %s Once that is understood, DELETE /iceberg/notes/%d."
                                    .formatted(intent.table(), intent.problem(), intent.id()));
                });
        return table;
    }
}
