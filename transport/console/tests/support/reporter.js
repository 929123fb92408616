import { inspect } from "node:util";

/** Writes one line of JSON for each test, which tests/console turns into a Go subtest. */
export default async function* report(events) {
  for await (const { type, data } of events) {
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { error } = data.details;
    const failure = error ? inspect(error.cause ?? error) : (data.skip ?? data.todo) ? "it did not run" : "";
    yield `${JSON.stringify({ name: data.name, failure })}\n`;
  }
}
