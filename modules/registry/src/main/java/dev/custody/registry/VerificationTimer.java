package dev.custody.registry;

import dev.custody.pipelines.Pipeline;
import java.time.Duration;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** When each pipeline was last verified. */
@Repository
class VerificationTimer {

    private final JdbcClient jdbc;

    VerificationTimer(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    void enrol(Pipeline pipeline) {
        jdbc.sql("insert into verifications (pipeline_id, started_at) values (:pipeline, now()) on conflict do nothing")
                .param("pipeline", pipeline.id())
                .update();
    }

    /** Takes a pipeline's turn. One whose node dies is simply verified at its next. */
    Optional<Long> takeDue(Duration interval) {
        return jdbc.sql("""
                update verifications set started_at = now()
                where pipeline_id = (select pipeline_id from verifications where started_at <= now() - :interval::interval
                                     order by started_at limit 1 for no key update skip locked)
                returning pipeline_id
                """)
                .param("interval", interval.toString())
                .query(Long.class)
                .optional();
    }
}
