package dev.custody.cleanup.trash;

import static dev.custody.testkit.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.cleanup.Trash;
import dev.custody.cleanup.trash.Site.Deleted;
import dev.custody.storage.Location;
import dev.custody.testkit.server.Fixtures;
import dev.custody.testkit.server.Storage;
import dev.custody.testkit.server.TestDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.JsonNode;

/** Something suggests that a file is needed, while its owner is answering the last question before a purge. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DoubtedPurgeTest {

    private final Site site = new Site(Location.of(Fixtures.directory())).start(TestDatabase.create(), Map.of());

    @AfterAll
    void stop() {
        site.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void newsThatComesWhileTheOwnerAnswersIsHeardBeforeThePurge(boolean byHand) {
        Deleted deleted = site.delete("needed-after-all", "unneeded-" + byHand);
        site.after("5 seconds", deleted);
        site.duringAnswers.add(() -> {
            site.needed.add(deleted.file(0));
            site.server.bean(Trash.class).askAgain("test");
        });

        if (byHand) {
            site.run(deleted.plan() + "/purge");
        } else {
            site.after("7 days", deleted);
        }

        assertThat(Storage.list(deleted.directory())).containsExactly(deleted.file(0));
        site.awaitNoTraceOf(deleted, "unneeded-" + byHand);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileThatComesBackWhileTheOwnerAnswersHasItAskedAgain(boolean byHand) {
        Deleted deleted = site.delete("_metadata", "named-by-it");
        site.duringAnswers.add(() -> {
            site.needed.add(deleted.file(1));
            if (byHand) {
                site.api.result(site.api
                        .post(
                                "/cleanup/trash/put-back",
                                Map.of("location", deleted.file(0).toString()))
                        .expect(202));
            } else {
                heal(deleted.file(0));
            }
        });

        site.run(deleted.plan() + "/purge");

        deleted.assertWhole();
    }

    @Test
    void aNeededFileWhosePlaceIsTakenDoesNotPutOffThePurge() {
        Deleted deleted = site.delete("replaced-since");
        Storage.write(deleted.file(0), "another");
        site.duringAnswers.add(() -> heal(deleted.file(0)));

        site.after("7 days", deleted);

        assertThat(site.trashOf(deleted).get("purged").asInt()).isOne();
    }

    @Test
    void aPurgeThatIsPutOffASecondTimeSaysWhy() {
        Deleted deleted = site.delete("back-first", "back-second", "put-off");
        site.duringAnswers.add(() -> heal(deleted.file(0)));

        site.after("8 days", deleted);
        assertThat(site.server.alertsOf(deleted.directory().name())).doesNotContainKey("PURGE_OVERDUE");

        site.duringAnswers.add(() -> heal(deleted.file(1)));
        site.after("15 minutes", deleted);

        assertThat(site.server.alertsOf(deleted.directory().name()).get("PURGE_OVERDUE"))
                .contains("may be needed");
        site.after("15 minutes", deleted);
        site.awaitNoTraceOf(deleted, "put-off");
    }

    @Test
    void aPurgeByHandGivesUpWhileNewsKeepsComing() {
        Deleted deleted = site.delete("never-settled");
        site.duringAnswers.addAll(
                Collections.nCopies(3, () -> site.server.bean(Trash.class).askAgain("test")));

        JsonNode outcome =
                site.api.outcome(site.api.post(deleted.plan() + "/purge").expect(202));

        assertThat(outcome.at("/error/code").asString()).isEqualTo("PURGE_UNCHECKED");
        assertThat(site.copiesOf("never-settled")).hasSize(1);
    }

    @Test
    void noAnswerBeginsBetweenNewsAndItsCommit() throws Exception {
        Deleted deleted = site.delete("asked-about");
        UUID plan = UUID.fromString(site.api.get(deleted.plan()).ok().get("id").asString());
        Trash trash = site.server.bean(Trash.class);

        Future<Optional<Instant>> asked = site.server
                .bean(TransactionTemplate.class)
                .execute(news -> {
                    trash.askAgain("test");
                    Future<Optional<Instant>> waiting = CompletableFuture.supplyAsync(() -> trash.askedSince(plan));
                    await("no answer").during(Duration.ofMillis(500)).until(() -> !waiting.isDone());
                    return waiting;
                });

        assertThat(asked.get(90, TimeUnit.SECONDS)).isPresent();
    }

    private void heal(Location file) {
        site.server.bean(Trash.class).heal(List.of(file), any -> true, "A job needs it.");
    }
}
