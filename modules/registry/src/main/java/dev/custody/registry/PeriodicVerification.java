package dev.custody.registry;

import dev.custody.pipelines.Pipelines;
import dev.custody.platform.Chore;
import dev.custody.platform.Durations;
import dev.custody.platform.Fields;
import java.time.Duration;
import java.util.Optional;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;

/** Finds lost files before a restore needs them. */
@Component
class PeriodicVerification {

    /** @param interval how often the kept checkpoints of each pipeline are checked against storage */
    @ConfigurationProperties(prefix = "custody.verification", ignoreUnknownFields = false)
    record Settings(@DefaultValue("1h") Duration interval) {

        Settings {
            Fields.between("custody.verification.interval", interval, Duration.ofSeconds(1), Durations.MAX);
        }
    }

    private final VerificationTimer timer;
    private final Pipelines pipelines;
    private final Verifier verifier;

    PeriodicVerification(VerificationTimer timer, Pipelines pipelines, Verifier verifier) {
        this.timer = timer;
        this.pipelines = pipelines;
        this.verifier = verifier;
    }

    @Bean
    Chore verifyKeptCheckpoints(Settings settings) {
        return new Chore("verification", Duration.ofSeconds(1), 2, () -> {
            Optional<Long> due = timer.takeDue(settings.interval());
            due.flatMap(pipelines::find).ifPresent(verifier::checkKept);
            return due.isPresent();
        });
    }
}
