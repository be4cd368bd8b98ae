package dev.custody.startup;

import dev.custody.access.AdminToken;
import dev.custody.access.SignInLinks;
import java.io.Console;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Tells whoever started the server where it is. */
@Component
class Greeting {

    private final Environment settings;
    private final AdminToken token;
    private final SignInLinks links;

    Greeting(Environment settings, AdminToken token, SignInLinks links) {
        this.settings = settings;
        this.token = token;
        this.links = links;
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
                "%nCustody is ready at %s%n  The admin token is in %s%n  The API is described at %s/swagger-ui.html%n",
                address, token.source(), address);
        // Any other output is likely to be kept in a log, where a link would let its readers in.
        if (settings.getProperty("custody.sign-in-link", Boolean.class, onTerminal())) {
            System.out.printf(
                    "  This link signs in to the console once, within %d minutes: %s%s%n",
                    SignInLinks.LIFE.toMinutes(), address, links.create());
        }
        System.out.println();
    }

    @SuppressWarnings("SystemConsoleNull") // The method that replaces the null check came with Java 22.
    private static boolean onTerminal() {
        Console console = System.console();
        try {
            return console != null
                    && (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException e) {
            return e instanceof NoSuchMethodException;
        }
    }
}
