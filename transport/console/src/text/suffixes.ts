import { type Format, formats } from "../api/types";

/** The server's table, for the names of files, which it never sees. */
const suffixes: Record<Format, string[]> = {
  yaml: [".yaml", ".yml"],
  properties: [".properties", ".txt", ".text"],
  json: [".json"],
  toml: [".toml"],
  hocon: [".conf"],
  text: [],
};

export const formatOfFile = (name: string) =>
  formats.find((format) => suffixes[format].some((suffix) => name.toLowerCase().endsWith(suffix)));

/** Adds a suffix where the document's own would name another format, so that the file uploads as it was. */
export function fileNameOf(dataId: string, format: Format) {
  const misleads = (formatOfFile(dataId) ?? format) !== format;
  return misleads ? dataId + (suffixes[format][0] ?? ".plain") : dataId;
}
