import org.apache.commons.logging.LogFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;

/** Says whether its logger takes debug messages, at the start and after each refresh. It ends with its input. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(Refresher.class)
public class LiveLog {
    private static int reports;

    @EventListener(RefreshScopeRefreshedEvent.class)
    void refreshed() {
        report();
    }

    private static synchronized void report() {
        System.out.println("report " + reports++ + ": debug is " + LogFactory.getLog("shop").isDebugEnabled());
    }

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(LiveLog.class, args)) {
            report();
            System.in.readAllBytes();
        }
    }
}
