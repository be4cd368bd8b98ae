package dev.custody.startup;

import dev.custody.web.AdminToken;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Tells whoever started the server where it is. */
@Component
class Greeting {

    private final Environment settings;
    private final AdminToken token;

    Greeting(Environment settings, AdminToken token) {
        this.settings = settings;
        this.token = token;
    }

    @EventListener(ApplicationReadyEvent.class)
    void print() {
        String host = settings.getRequiredProperty("server.address");
        String address = "%s://%s:%s%s"
                .formatted(
                        settings.containsProperty("server.ssl.bundle")
                                        || settings.containsProperty("server.ssl.key-store")
                                ? "https"
                                : "http",
                        host.contains(":") ? "[" + host + "]" : host,
                        settings.getProperty("local.server.port"),
                        settings.getProperty("server.servlet.context-path", ""));
        System.out.printf(
                "%nCustody is ready at %s%n  The admin token is in %s%n  The API is described at %s/swagger-ui.html%n%n",
                address, token.source(), address);
    }
}
