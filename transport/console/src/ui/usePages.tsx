import { useState } from "preact/hooks";
import { get } from "../api/client";
import type { Query } from "../api/url";
import { t } from "../i18n";
import { Button } from "./controls";
import { useAction, useLoad } from "./hooks";
import { Problem } from "./notices";

/**
 * Loads a list's first page, and returns a button that adds the next. Give the caller a `key` if the query can change.
 */
export function usePages<T>(path: string[], field: string, query: Query = {}) {
  const fetchPage = async (after?: string) => {
    const page = await get<Record<string, unknown>>(path, { ...query, after });
    return { items: page[field] as T[], next: page.next as string | undefined };
  };
  const first = useLoad(() => fetchPage(), []);
  const [later, setLater] = useState<{ items: T[]; next?: string }[]>([]);
  const { busy, error, run } = useAction();
  const next = (later.at(-1) ?? first.data)?.next;
  const more = next && (
    <div class="stack">
      <Problem error={error} />
      <Button disabled={busy} onClick={() => run(async () => setLater([...later, await fetchPage(next)]))}>
        {t("Show more")}
      </Button>
    </div>
  );
  return { loaded: { ...first, data: first.data && [first.data, ...later].flatMap((page) => page.items) }, more };
}
