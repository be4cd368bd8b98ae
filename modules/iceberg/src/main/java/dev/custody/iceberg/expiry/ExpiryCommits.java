package dev.custody.iceberg.expiry;

import static java.util.Objects.requireNonNull;

import dev.custody.iceberg.ExpiryIntent;
import dev.custody.iceberg.catalog.CatalogConnection;
import dev.custody.iceberg.catalog.Catalogs;
import dev.custody.iceberg.catalog.TableVersion;
import dev.custody.operations.audit.AuditLog;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.TableMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Commits an expiry and learns the outcome. The intent is stored first, so that no crash loses track of the files. */
@Component
class ExpiryCommits {

    private static final Logger log = LoggerFactory.getLogger(ExpiryCommits.class);

    private final Catalogs catalogs;
    private final ExpiryIntentStore intents;
    private final SavedMetadata saved;
    private final AuditLog audit;
    private final TransactionTemplate transactions;

    ExpiryCommits(
            Catalogs catalogs,
            ExpiryIntentStore intents,
            SavedMetadata saved,
            AuditLog audit,
            TransactionTemplate transactions) {
        this.catalogs = catalogs;
        this.intents = intents;
        this.saved = saved;
        this.audit = audit;
        this.transactions = transactions;
    }

    /**
     * If another commit came first, the intent is removed. If this throws, the outcome is unknown and the intent stays.
     *
     * @param alongside runs in the transaction that stores the intent
     */
    void storeIntentAndCommit(TableVersion table, Expiry expiry, UUID operation, Runnable alongside) {
        CatalogConnection catalog = catalogs.named(table.name().catalog());
        long intent = requireNonNull(transactions.execute(transaction -> {
            alongside.run();
            long added = intents.add(operation, expiry);
            saved.save(added, expiry.base());
            return added;
        }));
        if (!catalog.tables().commit(table, expiry.updated())) {
            // An HTTP client that repeats a commit can be told of a conflict with its own first try.
            TableMetadata now = catalogs.reload(table).metadata();
            if (intents.find(intent).filter(found -> found.tookEffectIn(now)).isEmpty()) {
                intents.remove(intent);
            }
        } else if (!catalog.isRest()
                || LostRefs.replacedItsBase(expiry.base(), table.operations().current())) {
            intents.removeOvertakenBy(intent);
            intents.confirm(intent);
        }
    }

    /**
     * Learns the outcome of intents from a version of their table that was loaded after they were read.
     */
    void settle(List<ExpiryIntent> unconfirmed, TableVersion table) {
        // These are read after the table, so that none is missing whose commit shows in it.
        intents.of(table.uuid()).stream()
                .filter(later -> later.tookEffectIn(table.metadata()))
                .forEach(later -> intents.removeOvertakenBy(later.id()));
        unconfirmed.forEach(intent -> confirmOrHold(intent, table));
    }

    /** Confirms an intent whose commit shows in the table, or holds it if that commit may have destroyed a ref. */
    private void confirmOrHold(ExpiryIntent intent, TableVersion table) {
        if (!intent.tookEffectIn(table.metadata())) {
            return;
        }
        // A JDBC or Glue catalog swaps one metadata file for the next, so there a new ref makes the commit fail.
        Optional<String> lost = catalogs.named(table.name().catalog()).isRest()
                        && !intent.snapshots().isEmpty()
                ? LostRefs.find(intent, table.metadata(), table.operations().io())
                : Optional.empty();
        lost.ifPresentOrElse(why -> hold(intent, why), () -> intents.confirm(intent.id()));
    }

    private void hold(ExpiryIntent intent, String why) {
        transactions.executeWithoutResult(transaction -> {
            if (intents.hold(intent, why)) {
                log.warn("Nothing of Iceberg table {} is deleted. {}", intent.table(), why);
                audit.recordUnasked("ICEBERG_REF_LOST", intent.table(), Map.of("note", intent.id(), "reason", why));
            }
        });
    }
}
