import { diffArrays } from "diff";
import type { KeyChange, PartKey } from "../api/openapi";

/** Each line keeps its ending, so joining them gives the text back. */
export const splitLines = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
export const withoutEnding = (line: string) => line.replace(/\r?\n$|\r$/, "");

/** `insert` replaces the items of the old list from `start` up to, but not including, `end`. */
interface Hunk {
  start: number;
  end: number;
  insert: string[];
}

/** How many items two sequences share at their start, and then at their end. */
export function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): [head: number, tail: number] {
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/**
 * The diff's time grows with the square of this limit. Beyond it, everything from the first change to the last is one
 * hunk.
 */
const maxEditLength = 2000;

export function hunksOf(before: string[], after: string[]): Hunk[] {
  const [head, tail] = sharedEnds(before, after);
  const insert = after.slice(head, after.length - tail);
  const parts = diffArrays(before.slice(head, before.length - tail), insert, { maxEditLength });
  if (!parts) return [{ start: head, end: before.length - tail, insert }];
  const hunks: Hunk[] = [];
  let at = head;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) {
      at += value.length;
      continue;
    }
    let hunk = hunks.at(-1);
    if (hunk?.end !== at) hunks.push((hunk = { start: at, end: at, insert: [] }));
    if (added) hunk.insert = hunk.insert.concat(value);
    else hunk.end = at += value.length;
  }
  return hunks;
}

export function patchLines(lines: string[], hunks: Hunk[]) {
  const patched = hunks.flatMap(({ start, insert }, i) => lines.slice(hunks[i - 1]?.end ?? 0, start).concat(insert));
  return patched.concat(lines.slice(hunks.at(-1)?.end ?? 0));
}

/** Merges two edits of one text three ways, or returns undefined if they touch the same lines. */
export function mergeTexts(base: string, mine: string, theirs: string) {
  const lines = splitLines(base);
  const all = [mine, theirs]
    .flatMap((text) => hunksOf(lines, splitLines(text)))
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const merged: Hunk[] = [];
  for (const hunk of all) {
    const last = merged.at(-1);
    if (last && JSON.stringify(last) === JSON.stringify(hunk)) continue;
    // An insertion next to another change is a conflict too, because the lines' order or nesting would be a guess.
    if (
      last &&
      (hunk.start < last.end || (hunk.start === last.end && (hunk.start === hunk.end || last.start === last.end)))
    )
      return undefined;
    merged.push(hunk);
  }
  return patchLines(lines, merged).join("");
}

export function diffKeys(before: PartKey[], after: PartKey[]): KeyChange[] {
  const [old, next] = [byIdentity(before), byIdentity(after)];
  const changes: KeyChange[] = [];
  for (const [id, { value, ...key }] of next) {
    const was = old.get(id)?.value;
    if (was === undefined) changes.push({ ...key, change: "added", old: undefined, new: value });
    else if (was !== value) changes.push({ ...key, change: "changed", old: was, new: value });
  }
  for (const [id, { value, ...key }] of old) if (!next.has(id)) changes.push({ ...key, change: "removed", old: value });
  return changes;
}

/**
 * Indexes keys so that they can be matched between two versions. A part is identified by its condition and its position
 * among the parts with that condition, since its number changes when another part is inserted.
 */
export function byIdentity(entries: PartKey[]) {
  const ranks = new Map<string, number>();
  const found = new Map<string, PartKey>();
  let lastPart = NaN;
  for (const entry of entries) {
    const { part = 1, condition = "", key } = entry;
    if (part !== lastPart) ranks.set(condition, (ranks.get(condition) ?? 0) + 1);
    lastPart = part;
    found.set(`${ranks.get(condition)}\0${condition}\0${key}`, entry);
  }
  return found;
}
