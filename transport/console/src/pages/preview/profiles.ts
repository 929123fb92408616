import type { DocId } from "../../api/types";

/** The profile `prod` is the first existing document whose name is `prod` followed by one of these suffixes. */
const suffixes = ["", ".yaml", ".yml", ".json", ".properties", ".conf", ".toml", ".env"];

export function profileOf(dataId: string) {
  const suffix = suffixes.findLast((candidate) => dataId.endsWith(candidate)) ?? "";
  return dataId.slice(0, dataId.length - suffix.length);
}

/** Finds a profile's document among some that are known to exist. */
export function documentOf(namespace: string, profile: string, known: DocId[]): DocId {
  const [name = "", home = namespace] = profile.split("~").reverse();
  const found = suffixes.find((suffix) => known.some((doc) => doc.namespace === home && doc.dataId === name + suffix));
  return { namespace: home, dataId: name + (found ?? "") };
}
