import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Refreshes the application whenever its configuration changes. */
@Component
class Refresher implements ApplicationRunner, AutoCloseable {
    private static final Pattern VERSION = Pattern.compile("\"version\":\"(\\d+)\"");
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final HttpClient http = HttpClient.newHttpClient();
    private final Environment env;
    private final ContextRefresher context;
    // Kept here, since a refresh can leave config.client.version at that of the default profile alone.
    private String version;

    Refresher(Environment env, ContextRefresher context) {
        this.env = env;
        this.context = context;
        this.version = env.getProperty("config.client.version", "0");
    }

    @Override
    public void run(ApplicationArguments arguments) {
        thread.scheduleWithFixedDelay(this::poll, 0, 1, TimeUnit.SECONDS);
    }

    private void poll() {
        try {
            var profiles = env.getActiveProfiles().length > 0 ? env.getActiveProfiles() : env.getDefaultProfiles();
            var url = env.resolveRequiredPlaceholders("${spring.cloud.config.uri}/${spring.application.name}/"
                + String.join(",", profiles) + "?after=" + version);
            var request = HttpRequest.newBuilder(URI.create(url)).timeout(Duration.ofSeconds(40))
                .header("X-Config-Token", env.getRequiredProperty("spring.cloud.config.token")).build();
            var reply = http.send(request, BodyHandlers.ofString());
            if (reply.statusCode() == 304) return;
            var found = VERSION.matcher(reply.body());
            if (reply.statusCode() != 200 || !found.find()) throw new IllegalStateException("status " + reply.statusCode());
            context.refresh();
            version = found.group(1);
        } catch (Exception failure) {
            if (!thread.isShutdown()) LogFactory.getLog(Refresher.class).warn("cannot watch the configuration: " + failure);
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
