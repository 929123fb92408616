// Hiding secrets only protects against onlookers and shared screens. Whoever may read a document receives all of it.

import patterns from "./secrets.json";

const secretName = new RegExp(patterns.name, "i");
const secretValue = new RegExp(patterns.value, "i");

export const mask = "••••••••";

export const isSecret = (key: string, value: string) =>
  value !== "" && (secretName.test(key.replace(/\[\d+\]$/, "")) || secretValue.test(value));

/** Hides the rest of a line from its first password-like key or URL on, and a line of base64, as in a private key. */
export function maskLine(line: string) {
  for (const { 0: whole, 1: name = "", index } of line.matchAll(
    /(?<![\p{L}\p{N}._-])([\p{L}\p{N}._-]+)["']?\s*[:=]\s*/gu,
  )) {
    const end = index + whole.length;
    if (secretName.test(name) && /^[^{[]/.test(line.slice(end))) return line.slice(0, end) + mask;
  }
  if (/^\s*[A-Za-z0-9+/]{60,}=*\s*$/.test(line)) return mask;
  const found = secretValue.exec(line);
  return found ? line.slice(0, found.index) + (found[0].startsWith("://") ? "://" : "") + mask : line;
}
