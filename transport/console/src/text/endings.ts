import { hunksOf, patchLines, splitLines } from "./diff";

/** Turns every line ending into \n, the only one that editors and text areas know. */
export const normalizeEndings = (text: string) => text.replace(/\r\n?/g, "\n");

const endingOf = (line?: string) => /\r\n$|[\r\n]$/.exec(line ?? "")?.[0];

/**
 * Gives an edited text, which has only \n, the line endings of the original. A new line gets the ending of the line
 * that it replaces or follows.
 */
export function restoreEndings(original: string, edited: string) {
  if (!original.includes("\r")) return edited;
  if (!/\r(?!\n)|(?<!\r)\n/.test(original)) return edited.replaceAll("\n", "\r\n");
  const lines = splitLines(original);
  const hunks = hunksOf(lines.map(normalizeEndings), splitLines(edited));
  for (const hunk of hunks) {
    hunk.insert = hunk.insert.map((line, i) => {
      const model = Math.max(0, Math.min(hunk.start + i, hunk.end - 1));
      return line.replace("\n", endingOf(lines[model]) ?? endingOf(lines[model - 1]) ?? "\n");
    });
  }
  // A lone \r followed by an empty line's \n would read as one \r\n, and the empty line would be lost.
  return patchLines(lines, hunks)
    .map((line, i, all) => (line === "\n" && all[i - 1]?.endsWith("\r") ? "\r\n" : line))
    .join("");
}
