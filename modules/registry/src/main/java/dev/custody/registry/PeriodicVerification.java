package dev.custody.registry;

import dev.custody.pipelines.Pipelines;
import dev.custody.platform.Attention;
import dev.custody.platform.Chore;
import dev.custody.platform.Durations;
import dev.custody.platform.Fields;
import dev.custody.platform.Reading;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;

/** Finds lost files before a restore needs them, and shows the broken checkpoints in health and metrics. */
@Component("checkpointsHealthIndicator")
class PeriodicVerification implements HealthIndicator, Reading.Source {

    /** @param interval how often the kept checkpoints of each pipeline are checked against storage */
    @ConfigurationProperties(prefix = "custody.verification", ignoreUnknownFields = false)
    record Settings(@DefaultValue("1h") Duration interval) {

        Settings {
            Fields.between("custody.verification.interval", interval, Duration.ofSeconds(1), Durations.MAX);
        }
    }

    private static final int SHOWN = 20;

    private final VerificationTimer timer;
    private final Pipelines pipelines;
    private final Verifier verifier;
    private final Checkpoints checkpoints;

    PeriodicVerification(VerificationTimer timer, Pipelines pipelines, Verifier verifier, Checkpoints checkpoints) {
        this.timer = timer;
        this.pipelines = pipelines;
        this.verifier = verifier;
        this.checkpoints = checkpoints;
    }

    @Bean
    Chore verifyKeptCheckpoints(Settings settings) {
        return new Chore("verification", Duration.ofSeconds(1), 2, () -> {
            Optional<Long> due = timer.takeDue(settings.interval());
            due.flatMap(pipelines::find).ifPresent(verifier::checkKept);
            return due.isPresent();
        });
    }

    @Override
    public Health health() {
        List<Checkpoint> broken = checkpoints.broken();
        return Attention.neededIf(!broken.isEmpty())
                .withDetail("broken", broken.size())
                .withDetail(
                        "locations",
                        broken.stream().limit(SHOWN).map(Checkpoint::location).toList())
                .build();
    }

    @Override
    public List<Reading> readings() {
        return List.of(Reading.of(
                "custody.checkpoints.broken",
                "Kept checkpoints that have lost a file",
                checkpoints.broken().size()));
    }
}
