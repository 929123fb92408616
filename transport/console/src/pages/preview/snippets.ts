import type { DocId } from "../../api/types";
import { pathOf } from "../../api/url";
import type { Phrase } from "../../i18n";

/** Where the browser finds the server, a proxy's prefix included. */
export const serverUrl = new URL(".", location.href).href.replace(/\/$/, "");

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;
// Java reads a properties file as ISO-8859-1.
const escapeForJava = (text: string) =>
  text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

export interface Snippet {
  name: string;
  text: string;
  note?: Phrase;
}

/** Returns code samples that read a view. `last` is the document of its last profile, which wins over the others. */
export function snippetsFor(namespace: string, profiles: string[], last: DocId): Snippet[] {
  const path = pathOf([namespace, profiles.join()]).replaceAll("%2C", ",");
  return [
    {
      name: "curl",
      text: `curl -H "Authorization: Bearer $KEELSON_TOKEN" \\\n  ${quote(`${serverUrl}/v1/config/${path}?format=yaml`)}`,
    },
    {
      name: "Go",
      text: `client, err := sdk.New(sdk.Config{
	Addresses: []string{${JSON.stringify(serverUrl)}},
	Token:     os.Getenv("KEELSON_TOKEN"),
})
if err != nil {
	return err
}
config, err := client.Subscribe(ctx, ${JSON.stringify(`${namespace}/${profiles.join()}`)})`,
    },
    {
      name: "Spring",
      note: "Spring also takes in the profile default and the namespace application, where they exist.",
      text: escapeForJava(`spring.application.name=${namespace}
spring.profiles.active=${profiles.join()}
spring.config.import=configserver:${serverUrl}/spring
spring.cloud.config.token=\${KEELSON_TOKEN}`),
    },
    {
      name: "duic",
      text: `curl -H "x-config-token: $KEELSON_TOKEN" \\\n  ${quote(`${serverUrl}/api/v1/apps/${path}`)}`,
    },
    {
      name: "Seata",
      note: "Seata reads one document and merges nothing, so this names the last profile's. It needs a user, and plain HTTP straight to a node.",
      text: escapeForJava(`config.type=raft
config.raft.serverAddr=${location.hostname}:${location.port || 7091}
config.raft.db.namespace=${last.namespace}
config.raft.db.dataId=${last.dataId}
config.raft.username=USER
config.raft.password=PASSWORD`),
    },
    // Spring's profiles cannot name another namespace.
  ].filter(({ name }) => name !== "Spring" || !path.includes("~")) as Snippet[];
}
