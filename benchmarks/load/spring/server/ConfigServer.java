import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.config.server.EnableConfigServer;

/** Spring Cloud Config Server is a library, which needs this much to be a program. */
@EnableAutoConfiguration
@EnableConfigServer
public class ConfigServer {
  public static void main(String[] arguments) {
    SpringApplication.run(ConfigServer.class, arguments);
  }
}
