import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cloud.context.refresh.ContextRefresher;

/** Prints its settings at the start, and again after the refresh that each line of input asks for. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableConfigurationProperties(Shop.Settings.class)
public class Shop {
    @ConfigurationProperties("shop")
    public static class Settings {
        private final Map<String, String> from = new TreeMap<>();
        private List<String> hosts;
        private int port;
        private String greeting;

        public Map<String, String> getFrom() { return from; }
        public void setHosts(List<String> hosts) { this.hosts = hosts; }
        public void setPort(int port) { this.port = port; }
        public void setGreeting(String greeting) { this.greeting = greeting; }

        @Override
        public String toString() { return from + " " + hosts + " " + port + " " + greeting; }
    }

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class, args)) {
            var input = new BufferedReader(new InputStreamReader(System.in));
            System.out.println("started: " + context.getBean(Settings.class));
            while (input.readLine() != null) {
                context.getBean(ContextRefresher.class).refresh();
                System.out.println("refreshed: " + context.getBean(Settings.class));
            }
        }
    }
}
