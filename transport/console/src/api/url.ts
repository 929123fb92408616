export type Query = Record<string, string | number | undefined>;

export const pathOf = (segments: string[]) => segments.map(encodeURIComponent).join("/");

/** Builds a query string, and leaves out the parameters that are empty or 0. */
export function queryOf(query: Query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `?${new URLSearchParams(given).toString().replaceAll("%2C", ",").replaceAll("%2F", "/")}` : "";
}
