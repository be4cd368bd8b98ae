package dev.custody.testkit.server;

import dev.custody.host.ModuleHost;
import dev.custody.platform.work.Chores;
import dev.custody.testkit.Api;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.SpringApplication;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.PatternMatchUtils;

/** Describes a {@link Server} that one test has to itself. It can be started again, as a restart or as a second node. */
public final class ServerBuilder {
    /** Without these, claims lapse, the service clock stands still and long polls are never woken. */
    private static final Set<String> VITAL_CHORES = Set.of("heartbeat", "wake-ups");

    private final Map<String, String> settings = new HashMap<>(Map.of(
            "server.port", "0",
            "custody.data-dir", Fixtures.directory().toString(),
            "custody.admin-token", Api.TOKEN,
            "custody.flink.recovery-grace", "1s",
            "custody.cleanup.straggler-grace", "1s"));
    private final List<Class<?>> sources = new ArrayList<>(List.of(ModuleHost.class, WithoutAccess.class));
    private final List<Object> instances = new ArrayList<>();
    private Predicate<String> held = chore -> false;

    ServerBuilder() {}

    /** Adds or replaces settings. */
    public ServerBuilder with(Map<String, String> more) {
        settings.putAll(more);
        return this;
    }

    /** Leaves a setting to its default, or to a file. */
    public ServerBuilder without(String setting) {
        settings.remove(setting);
        return this;
    }

    /** Adds beans that Spring makes. Leave {@code @Component} off their classes, or every server will have them. */
    public ServerBuilder withBeans(Class<?>... types) {
        sources.addAll(List.of(types));
        return this;
    }

    /** Adds a bean that the test has made, such as a fake of a module that is not on the class path. */
    public ServerBuilder withBean(Object bean) {
        instances.add(bean);
        return this;
    }

    /** Only {@link Server#runChores} runs the chores with these names, in which {@code *} stands for anything. */
    public ServerBuilder holdingChores(String... names) {
        held = held.or(chore -> PatternMatchUtils.simpleMatch(names, chore));
        return this;
    }

    /** Holds every chore except the two that keep a node alive. */
    public ServerBuilder holdingAllChores() {
        held = held.or(chore -> !VITAL_CHORES.contains(chore));
        return this;
    }

    public Server start() {
        SpringApplication server = new SpringApplication(sources.toArray(Class<?>[]::new));
        server.addInitializers((GenericApplicationContext context) -> {
            for (int i = 0; i < instances.size(); i++) {
                context.getBeanFactory().registerSingleton("testBean" + i, instances.get(i));
            }
            context.registerBean(SmartInitializingSingleton.class, () -> () -> {
                context.getBean(Chores.class).hold(held);
                Server.outlastLastStop();
            });
        });
        return new Server(server.run(
                settings.entrySet().stream().map(setting -> "--" + setting).toArray(String[]::new)));
    }
}
