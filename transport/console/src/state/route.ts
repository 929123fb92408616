import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Query, pathOf, queryOf } from "../api/url";
import type { DocId } from "../api/types";

function decode(segment: string) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function read() {
  const [, path = "", query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(query) };
}

/** The current page. It is kept in the URL's fragment, which no server or proxy sees. */
export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));

export const href = (path: string[], query: Query = {}) => `#/${pathOf(path)}${queryOf(query)}`;
export const docHref = (doc: DocId, tab?: string, query?: Query) =>
  href(["docs", doc.namespace, doc.dataId, ...(tab ? [tab] : [])], query);
export const deletedHref = (namespace: string) => href(["docs", namespace], { deleted: "true" });

export function go(target: string) {
  history.pushState(null, "", target);
  route.value = read();
}

export const param = (name: string) => route.value.query.get(name) ?? "";

/** Changes the current page's parameters, without adding an entry to the browser's history. */
export function setParams(changes: Query) {
  const { path, query } = route.value;
  history.replaceState(null, "", href(path, { ...Object.fromEntries(query), ...changes }));
  route.value = read();
}

/** A filter's text. The URL follows once typing pauses, since browsers limit how often it may change. */
export function useFilter(): [filter: string, setFilter: (filter: string) => void] {
  const inUrl = param("filter");
  const [filter, setFilter] = useState(inUrl);
  const written = useRef(inUrl);
  useEffect(() => {
    if (inUrl !== written.current) setFilter((written.current = inUrl));
  }, [inUrl]);
  useEffect(() => {
    if (filter === written.current) return;
    const view = location.hash;
    const timer = setTimeout(() => view === location.hash && setParams({ filter: (written.current = filter) }), 300);
    return () => clearTimeout(timer);
  }, [filter]);
  return [filter, setFilter];
}
