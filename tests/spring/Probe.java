import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import tools.jackson.databind.json.JsonMapper;

/** Starts a Spring Boot application for each line of arguments, and prints what it ends up with as one line of JSON. */
public class Probe {
    public record Route(String path, String target) {}

    public record Database(String url, String user, String password) {}

    public record Settings(String name, Integer maxSize, Boolean enabled, List<String> hosts, List<Route> routes,
            Map<String, String> limits, Database db) {}

    public static class Application {}

    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        var json = new JsonMapper();
        for (String line; (line = input.readLine()) != null; ) {
            var found = new TreeMap<String, String>();
            try (var context = SpringApplication.run(Application.class, line.split(" "))) {
                describe(context.getEnvironment(), found);
            } catch (RuntimeException failure) {
                found.put("(failure)", NestedExceptionUtils.getMostSpecificCause(failure).toString());
            }
            System.out.println("RESULT " + json.writeValueAsString(found));
        }
    }

    private static void describe(ConfigurableEnvironment environment, Map<String, String> found) {
        found.put("(profiles)", String.join(",", environment.getActiveProfiles()));
        for (var source : environment.getPropertySources()) {
            if (source.getName().startsWith("configserver:") && source instanceof EnumerablePropertySource<?> listed) {
                for (String name : listed.getPropertyNames()) {
                    // m[404] and m.404 are one name to Spring Boot.
                    String key = name.replaceAll("limits\\[(\\d+)]", "limits.$1");
                    try {
                        found.put(key, environment.getProperty(key));
                    } catch (IllegalArgumentException unresolved) {
                        found.put(key, "(unresolved)");
                    }
                }
            }
        }
        try {
            Settings bound = Binder.get(environment).bindOrCreate("app", Settings.class);
            found.put("(bound)", bound.toString());
        } catch (RuntimeException unbound) {
            found.put("(bound)", "(does not bind)");
        }
    }
}
