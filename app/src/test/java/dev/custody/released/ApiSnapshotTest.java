package dev.custody.released;

import static org.assertj.core.api.Assertions.assertThat;

import dev.custody.testkit.server.Server;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Holds the API against {@code released/openapi.json}. To take in what has been added, copy {@code target/openapi.json} over it. */
class ApiSnapshotTest {

    static final JsonMapper JSON = JsonMapper.shared();

    final JsonNode released = JSON.readTree(Path.of("src/test/resources/released/openapi.json"));

    @Test
    void nothingThatWasReleasedIsGoneOrStricter() {
        ObjectNode current = (ObjectNode)
                Server.shared().api().send("GET", "/v3/api-docs", null).ok();
        current.remove("servers");
        JSON.writerWithDefaultPrettyPrinter().writeValue(Path.of("target/openapi.json"), current);

        assertThat(ApiPromises.of(released).brokenBy(ApiPromises.of(current))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /restore-point"    | /restart-point"     | gone: GET /api/v1/pipelines/{}/restore-point
            "retained"         | "kept"              | gone: PUT /api/v1/pipelines/{} takes $.checkpoints.retained
            "DUPLICATE"        | "REPEATED"          | gone: PUT /api/v1/jobs/{}/checkpoints/{}/acks/{} gives 200 $.outcome = "DUPLICATE"
            "required":false   | "required":true     | new: GET /api/v1/jobs needs ?pipeline
            """)
    void aBreakingChangeIsNoticed(String before, String after, String complaint) {
        JsonNode changed = JSON.readTree(released.toString().replace(before, after));

        assertThat(ApiPromises.of(released).brokenBy(ApiPromises.of(changed))).contains(complaint);
    }
}
