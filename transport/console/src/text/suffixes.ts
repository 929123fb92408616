import type { Format } from "../api/openapi";
import { formats, hasKeys } from "../api/types";

/** The server's table, for the names of files, which it never sees. */
const suffixes: Record<Format, string[]> = {
  yaml: [".yaml", ".yml"],
  properties: [".properties", ".txt", ".text"],
  json: [".json"],
  toml: [".toml"],
  hocon: [".conf"],
  dotenv: [".env"],
  text: [],
  binary: [".jks", ".jceks", ".bks", ".keystore", ".truststore", ".p12", ".pfx", ".der", ".keytab"],
};

export const formatOfFile = (name: string) =>
  formats.find((format) => suffixes[format].some((suffix) => name.toLowerCase().endsWith(suffix)));

/** A stored document keeps its format, unless a file's suffix names another than the document's own does. */
export function formatOfUpload(fileName: string, dataId: string, stored: Format) {
  const byFile = formatOfFile(fileName);
  return byFile && byFile !== formatOfFile(dataId) && hasKeys(stored) ? byFile : stored;
}

/** Adds a suffix where the document's own would name another format, so that the file uploads as it was. */
export function fileNameOf(dataId: string, format: Format) {
  const misleads = (formatOfFile(dataId) ?? format) !== format;
  return misleads ? dataId + (hasKeys(format) ? (suffixes[format][0] ?? "") : ".plain") : dataId;
}
