import assert from "node:assert/strict";
import { test } from "node:test";
import { runnerImport } from "vite";

const load = async (name) => (await runnerImport(`./src/text/${name}.ts`)).module;
const { diffKeys, hunksOf, mergeTexts, patchLines, splitLines } = await load("diff");
const { normalizeEndings, restoreEndings } = await load("endings");
const { isSecret, maskLine } = await load("secrets");

/** Every text of up to `length` of the pieces. */
const textsOf = (pieces, length) =>
  length ? ["", ...textsOf(pieces, length - 1).flatMap((rest) => pieces.map((piece) => piece + rest))] : [""];

test("hunks turn one text into the other", () => {
  const texts = textsOf(["a\n", "b\r\n", "c"], 4);
  for (const before of texts) {
    for (const after of texts)
      assert.equal(patchLines(splitLines(before), hunksOf(splitLines(before), splitLines(after))).join(""), after);
  }
});

test("texts too different to search are still told apart rightly", () => {
  const [before, after] = ["a", "b"].map((name) => [
    "same\n",
    ...Array.from({ length: 3000 }, (_, i) => `${name}${i}\n`),
    "same\n",
  ]);
  assert.deepEqual(hunksOf(before, after), [{ start: 1, end: 3001, insert: after.slice(1, -1) }]);
});

test("restoring endings changes no line's text, and no byte of an untouched text", () => {
  const edits = textsOf(["a", "b", "\n"], 4);
  for (const original of textsOf(["a", "\n", "\r", "\r\n"], 4)) {
    assert.equal(restoreEndings(original, normalizeEndings(original)), original);
    for (const edited of edits) assert.equal(normalizeEndings(restoreEndings(original, edited)), edited);
  }
});

test("untouched lines keep their own endings", () => {
  assert.equal(restoreEndings("a\r\nb\nc\rd\r\ne", "new\na\nb!\nc\nd\ne\n"), "new\r\na\r\nb!\nc\rd\r\ne\r\n");
  assert.equal(restoreEndings("a\rb\r\nc\n", "a\n\nc\n"), "a\r\r\nc\n");
  assert.equal(restoreEndings("a\rb\r\n\nc\r\n", "a\n\nc\n").slice(-3), "c\r\n");
});

test("edits merge unless they meet", () => {
  const base = "a\nb\nc\n";
  for (const [mine, theirs, merged] of [
    ["A\nb\nc\n", "a\nB\nc\n", "A\nB\nc\n"],
    ["A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"],
    ["b\nc\n", "a\nb\nc\nd\n", "b\nc\nd\n"],
    ["a\nX\nc\n", "a\nY\nc\n", undefined],
    ["a\nc\n", "a\nY\nc\n", undefined],
    ["a\nb\nc\nx\n", "a\nb\nc\ny\n", undefined],
    ["a\nb\nchild\nc\n", "a\nc\n", undefined],
  ]) {
    assert.equal(mergeTexts(base, mine, theirs), merged);
    assert.equal(mergeTexts(base, theirs, mine), merged);
  }
});

test("keys are compared as text", () => {
  const changes = diffKeys(
    [
      { key: "id", value: "9007199254740992" },
      { key: "gone", value: "" },
      { key: "same", value: "1" },
    ],
    [
      { key: "id", value: "9007199254740993" },
      { key: "same", value: "1" },
      { key: "__proto__", value: "" },
    ],
  );
  assert.deepEqual(
    changes.map(({ key, change }) => `${key} ${change}`),
    ["id changed", "__proto__ added", "gone removed"],
  );
});

test("a part is known by its condition, whatever its number", () => {
  const live = { key: "port", condition: "live" };
  const changes = diffKeys(
    [{ ...live, part: 1, value: "443" }],
    [
      { key: "port", part: 1, value: "8080" },
      { ...live, part: 2, value: "443" },
    ],
  );
  assert.deepEqual(changes, [{ key: "port", part: 1, change: "added", old: undefined, new: "8080" }]);
});

test("what looks like a password is hidden, and what does not is not", () => {
  for (const key of ["db.password", "DB_PWD", "secretKey", "auth.token", "api-key", "apiKeys[0]", "数据库.密码"])
    assert.ok(isSecret(key, "x"), key);
  for (const key of ["bypass", "tokenValidityInMilliseconds", "cache.key"]) assert.ok(!isSecret(key, "x"), key);
  for (const line of [
    '  "password": "hunter2",',
    '{"a":1,"secret":"hunter2"}',
    "pwd = hunter2",
    `  ${"hunter2".repeat(9)}=`,
    "url: redis://:hunter2@cache",
    "url=jdbc:x://db?user=a&password=hunter2",
  ]) {
    assert.doesNotMatch(maskLine(line), /hunter2/);
  }
  for (const line of ["url: https://example.com:8443/a", "secrets:", "credentials = {"])
    assert.equal(maskLine(line), line);
});
