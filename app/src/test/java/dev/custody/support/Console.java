package dev.custody.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.deque.html.axecore.playwright.AxeBuilder;
import com.google.common.base.Suppliers;
import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import dev.custody.testkit.Api;
import dev.custody.testkit.server.Server;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;

/** The console in a real Chromium. Closing it fails the test if a page had a script error or broke its content policy. */
public final class Console implements AutoCloseable {

    private static final int PATIENCE_MILLIS = 90_000;
    private static final Optional<Path> CHROMIUM = findChromium();
    private static final Supplier<Browser> BROWSER = Suppliers.memoize(Console::launch);

    public final Page page;

    private final BrowserContext context;
    private final String address;
    private final List<String> faults = new ArrayList<>();

    public Console(String address) {
        requireBrowser();
        this.address = address;
        this.context = BROWSER.get()
                .newContext(
                        new Browser.NewContextOptions().setPermissions(List.of("clipboard-read", "clipboard-write")));
        context.setDefaultTimeout(PATIENCE_MILLIS);
        this.page = context.newPage();
        page.onPageError(faults::add);
        page.onConsoleMessage(message -> {
            if (message.text().contains("Content Security Policy")) {
                faults.add(message.text());
            }
        });
        page.onResponse(response -> {
            if (response.status() >= 500
                    || (response.status() >= 400 && response.url().matches(".*\\.(js|css|svg)"))) {
                faults.add(response.status() + " " + response.url());
            }
        });
    }

    /** Skips the test where there is no browser, except in CI. */
    public static void requireBrowser() {
        String missing = "No Chromium was found. Install it, or name one in CHROMIUM, to test the console.";
        assertThat(CHROMIUM.isPresent() || System.getenv("CI") == null)
                .as(missing)
                .isTrue();
        if (CHROMIUM.isEmpty()) {
            System.err.println("Skipped: " + missing);
        }
        assumeTrue(CHROMIUM.isPresent(), missing);
    }

    /** Signed in to the shared server. */
    public static Console as(String token) {
        Console console = new Console(Server.shared().api().address().toString());
        console.open("/sign-in").signIn(token);
        return console;
    }

    public static Console asAdmin() {
        return as(Api.TOKEN);
    }

    public Console signIn(String token) {
        fill("Token", token).press("Sign in");
        page.locator(".side").waitFor();
        page.waitForLoadState();
        return this;
    }

    /** @param path below {@code /console} */
    public Console open(String path) {
        page.navigate(address + "/console" + path);
        return this;
    }

    public Locator button(String name) {
        return front().getByRole(
                        AriaRole.BUTTON,
                        new Locator.GetByRoleOptions().setName(name).setExact(true));
    }

    public Console press(String name) {
        // A button does nothing until the page's scripts have run.
        page.waitForLoadState();
        button(name).click();
        return this;
    }

    public Console follow(String name) {
        page.locator("main")
                .getByRole(
                        AriaRole.LINK,
                        new Locator.GetByRoleOptions().setName(name).setExact(true))
                .first()
                .click();
        return this;
    }

    public Locator field(String label) {
        return front().locator(
                        "label:visible", new Locator.LocatorOptions().setHasText(Pattern.compile("^\\s*" + label)))
                .locator("input, select, textarea");
    }

    public Console fill(String label, String value) {
        field(label).fill(value);
        return this;
    }

    /** Ticks the box that gives up a restore point. */
    public Console acknowledge() {
        field("I give up").check();
        return this;
    }

    /** Waits until the element has all of these texts. */
    public Console shows(String selector, String... texts) {
        for (String text : texts) {
            PlaywrightAssertions.assertThat(page.locator(selector)).containsText(text);
        }
        return this;
    }

    /** Waits for the page that follows a form. A refresh can show the form's effect before that, on the page that is about to go. */
    public Console notices(String text) {
        shows("#notice", text).page.waitForLoadState();
        return this;
    }

    /** Checks the page as it is: axe finds nothing serious, no user's text became markup, and a phone needs no panning. */
    public Console isSound() {
        page.waitForLoadState();
        List<String> violations = new AxeBuilder(page)
                .setLegacyMode(true).analyze().getViolations().stream()
                        .filter(rule -> Set.of("serious", "critical").contains(rule.getImpact()))
                        .flatMap(rule -> rule.getNodes().stream().map(node -> rule.getId() + ": " + node.getHtml()))
                        .toList();
        assertThat(violations).as(page.url()).isEmpty();
        assertThat(page.locator("body script, main img:not([alt])").count())
                .as("markup in %s", page.url())
                .isZero();
        assertThat(page.evaluate("document.compatMode"))
                .as("the mode of %s", page.url())
                .isEqualTo("CSS1Compat");
        saveScreenshot();
        page.setViewportSize(375, 720);
        assertThat(page.evaluate("document.documentElement.scrollWidth"))
                .as("the width of %s on a phone", page.url())
                .isEqualTo(375);
        page.setViewportSize(1280, 720);
        return this;
    }

    @Override
    public void close() {
        context.close();
        assertThat(faults).isEmpty();
    }

    /** For a person to look at, in the directory that {@code SCREENSHOTS} names. */
    private void saveScreenshot() {
        String directory = System.getenv("SCREENSHOTS");
        if (directory != null) {
            String name = "%d-%s.png"
                    .formatted(System.currentTimeMillis(), page.title().replaceAll("\\W+", "-"));
            page.screenshot(new Page.ScreenshotOptions()
                    .setPath(Path.of(directory, name))
                    .setFullPage(true));
        }
    }

    /** The open dialog, or else the page. */
    private Locator front() {
        return page.locator("dialog[open], body:not(:has(dialog[open]))");
    }

    private static Optional<Path> findChromium() {
        String named = System.getenv("CHROMIUM");
        Stream<Path> candidates = named != null
                ? Stream.of(Path.of(named))
                : Stream.of("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
                        .flatMap(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator))
                                .map(directory -> Path.of(directory, name)));
        return candidates.filter(Files::isExecutable).findFirst();
    }

    private static Browser launch() {
        Playwright playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        SpringApplication.getShutdownHandlers().add(playwright::close);
        PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MILLIS);
        return playwright
                .chromium()
                .launch(new BrowserType.LaunchOptions()
                        .setExecutablePath(CHROMIUM.orElseThrow())
                        .setArgs(List.of("--disable-gpu", "--disable-quic")));
    }
}
