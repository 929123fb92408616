import { useMemo, useState } from "preact/hooks";
import { formatCount, t } from "../i18n";
import { hunksOf, sharedEnds, splitLines, withoutEnding } from "../text/diff";
import { maskLine } from "../text/secrets";

interface Line {
  number: number;
  text: string;
}

interface Pair {
  old?: Line;
  new?: Line;
  changed: boolean;
}

/** A run of unchanged lines that is not shown. */
interface Fold {
  from: number;
  count: number;
}

const context = 3;
const pageSize = 400;

function pairsOf(before: string, after: string) {
  const lines = splitLines(before);
  const pairs: Pair[] = [];
  let at = 0;
  let number = 0;
  const oldLine = () => ({ text: lines[at] ?? "", number: ++at });
  for (const { start, end, insert } of [
    ...hunksOf(lines, splitLines(after)),
    { start: lines.length, end: lines.length, insert: [] },
  ]) {
    while (at < start) {
      const old = oldLine();
      pairs.push({ old, new: { text: old.text, number: ++number }, changed: false });
    }
    for (let i = 0; at < end || i < insert.length; i++) {
      const text = insert[i];
      pairs.push({
        old: at < end ? oldLine() : undefined,
        new: text === undefined ? undefined : { text, number: ++number },
        changed: true,
      });
    }
  }
  return pairs;
}

function fold(pairs: Pair[], unfolded: Fold[]) {
  const rows: (Pair | Fold)[] = [];
  pairs.forEach((pair, i) => {
    const last = rows.at(-1);
    const near = pairs.slice(Math.max(0, i - context), i + context + 1).some((other) => other.changed);
    if (near || unfolded.some(({ from, count }) => i >= from && i < from + count)) rows.push(pair);
    else if (last && "from" in last) last.count++;
    else rows.push({ from: i, count: 1 });
  });
  // A fold takes as much room as the line or two that it would hide.
  return rows.flatMap<Pair | Fold>((row) =>
    "from" in row && row.count < context ? pairs.slice(row.from, row.from + row.count) : row,
  );
}

const endingNames: Record<string, string> = { "\r\n": "CRLF", "\n": "LF", "\r": "CR" };
const endingOf = ({ text }: Line) => endingNames[text.slice(withoutEnding(text).length)] ?? t("no line end");

const wordsOf = (text: string): string[] => text.match(/\w+|./gsu) ?? [];

function Side({ pair, side, revealed }: { pair: Pair; side: "old" | "new"; revealed: boolean }) {
  const line = pair[side];
  const other = pair[side === "old" ? "new" : "old"];
  if (!line) return <div class={`side ${side} absent`} />;
  const show = ({ text }: Line) => (revealed ? withoutEnding(text) : maskLine(withoutEnding(text)));
  let content = <>{show(line)}</>;
  if (pair.changed && other) {
    const words = wordsOf(show(line));
    const [head, tail] = sharedEnds(words, wordsOf(show(other)));
    const part = (from: number, to?: number) => words.slice(from, to).join("");
    content = (
      <>
        {part(0, head)}
        <mark>{part(head, words.length - tail)}</mark>
        {part(words.length - tail)}
        {show(line) === show(other) && withoutEnding(line.text) !== withoutEnding(other.text) && (
          <small>{t("hidden change")}</small>
        )}
        {endingOf(line) !== endingOf(other) && <small>{endingOf(line)}</small>}
      </>
    );
  }
  const Tag = pair.changed ? (side === "old" ? "del" : "ins") : "span";
  return (
    <div class={`side ${side} ${pair.changed ? "changed" : ""}`}>
      <span class="line-number">{line.number}</span>
      <Tag class="line-text">{content}</Tag>
    </div>
  );
}

/** Two texts side by side, or one above the other where there is no room. */
export function LineDiff({
  before,
  after,
  labels,
  revealed,
}: {
  before: string;
  after: string;
  labels: [string, string];
  revealed: boolean;
}) {
  const [unfolded, setUnfolded] = useState<Fold[]>([]);
  const [limit, setLimit] = useState(pageSize);
  const pairs = useMemo(() => pairsOf(before, after), [before, after]);
  const rows = useMemo(() => fold(pairs, unfolded), [pairs, unfolded]);
  return (
    <div class="diff" tabIndex={0} role="region" aria-label={labels.join(" → ")}>
      <div class="pair head">
        <div>{labels[0]}</div>
        <div>{labels[1]}</div>
      </div>
      {rows.slice(0, limit).map((row, i) =>
        "from" in row ? (
          <button
            key={i}
            type="button"
            class="fold"
            onClick={() => setUnfolded([...unfolded, { ...row, count: Math.min(row.count, 100) }])}
          >
            {t("Unchanged lines: {count}", { count: formatCount(row.count) })}
          </button>
        ) : (
          <div key={i} class={`pair ${row.changed ? "" : "same"}`}>
            <Side pair={row} side="old" revealed={revealed} />
            <Side pair={row} side="new" revealed={revealed} />
          </div>
        ),
      )}
      {rows.length > limit && (
        <button type="button" class="fold" onClick={() => setLimit(limit + pageSize)}>
          {t("Show more ({count} left)", { count: formatCount(rows.length - limit) })}
        </button>
      )}
    </div>
  );
}
