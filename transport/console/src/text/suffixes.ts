import type { Format } from "../api/openapi";
import { formats, hasKeys } from "../api/types";

/**
 * A copy of the server's table of suffixes. The console needs it because the server never sees the name of an uploaded
 * file.
 */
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

/**
 * Picks the format of an upload. A stored document keeps its format, unless the suffixes of the file and of the
 * document name different formats.
 */
export function formatOfUpload(fileName: string, dataId: string, stored: Format) {
  const byFile = formatOfFile(fileName);
  return byFile && byFile !== formatOfFile(dataId) && hasKeys(stored) ? byFile : stored;
}

/**
 * Names a download. If the document's own suffix would suggest the wrong format, another is added, so that the file can
 * be uploaded again unchanged.
 */
export function fileNameOf(dataId: string, format: Format) {
  const misleads = (formatOfFile(dataId) ?? format) !== format;
  return misleads ? dataId + (hasKeys(format) ? (suffixes[format][0] ?? "") : ".plain") : dataId;
}
