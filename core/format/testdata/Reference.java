import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigResolveOptions;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;

/**
 * Reads one base64 text per line in the format that its argument names, and
 * prints for each what Java reads in it: as JSON, or the word "invalid", or
 * "unknown" if the library itself fails.
 */
public class Reference {
    public static void main(String[] args) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
        for (String line; (line = in.readLine()) != null; ) {
            String text = new String(Base64.getDecoder().decode(line), StandardCharsets.UTF_8);
            try {
                System.out.println(json(args[0].equals("hocon") ? hocon(text) : properties(text)));
            } catch (ConfigException.BugOrBroken | StackOverflowError e) {
                System.out.println("unknown");
            } catch (ConfigException | IllegalArgumentException e) {
                System.out.println("invalid");
            }
        }
    }

    static Object hocon(String text) {
        return ConfigFactory.parseString(text).resolve(ConfigResolveOptions.noSystem()).root().unwrapped();
    }

    static Object properties(String text) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(text));
        return properties;
    }

    static String json(Object value) {
        if (value instanceof Map) {
            return ((Map<?, ?>) value).entrySet().stream()
                    .map(entry -> json(entry.getKey()) + ":" + json(entry.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        if (value instanceof List) {
            return ((List<?>) value).stream().map(Reference::json).collect(Collectors.joining(",", "[", "]"));
        }
        if (value instanceof String) {
            return ((String) value).chars()
                    .mapToObj(c -> "\\u" + Integer.toHexString(0x10000 | c).substring(1))
                    .collect(Collectors.joining("", "\"", "\""));
        }
        return String.valueOf(value);
    }
}
