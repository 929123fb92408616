import java.io.FileInputStream;
import java.io.FileReader;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Reads each file of properties as bytes or as UTF-8, and prints a JSON list of their values. */
public class Read {
    public static void main(String[] args) throws Exception {
        var files = new StringJoiner(",", "[", "]");
        for (int i = 1; i < args.length; i++) {
            var properties = new Properties();
            if (args[0].equals("bytes")) {
                properties.load(new FileInputStream(args[i]));
            } else {
                properties.load(new FileReader(args[i], StandardCharsets.UTF_8));
            }
            var members = new StringJoiner(",", "{", "}");
            properties.forEach((key, value) -> members.add(quote(key) + ":" + quote(value)));
            files.add(members.toString());
        }
        System.out.println(files);
    }

    private static String quote(Object text) {
        return text.toString().chars().mapToObj(unit -> String.format("\\u%04x", unit)).collect(Collectors.joining("", "\"", "\""));
    }
}
