import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Format, KeyChange } from "../api/openapi";
import { idOfKey } from "../api/types";
import { formatCount, formatSize, t } from "../i18n";
import { sizeOfBase64 } from "../text/binary";
import { Badge, Check, Segments } from "./controls";
import { KeyName } from "./KeyName";
import { LineDiff } from "./LineDiff";
import { LongTable } from "./Table";
import { Value } from "./Value";

const kinds = {
  added: { tone: "good", name: "added", count: "{count} added" },
  changed: { tone: "warn", name: "changed", count: "{count} changed" },
  removed: { tone: "bad", name: "removed", count: "{count} removed" },
} as const;

export const ChangeBadge = ({ change }: Pick<KeyChange, "change">) => (
  <Badge tone={kinds[change].tone}>{t(kinds[change].name)}</Badge>
);

interface ChangesProps {
  before: string;
  after: string;
  labels: [string, string];
  /** The formats of the two texts. Binary content is compared by its size alone. */
  formats?: [Format | undefined, Format | undefined];
  /** Absent for texts that have no keys, or do not parse. */
  keys?: KeyChange[];
  first?: "lines" | "keys";
  /** More controls for the toolbar. */
  children?: ComponentChildren;
}

/** The difference between two texts, by line and by key. */
export function Changes({ before, after, labels, formats, keys, first = "lines", children }: ChangesProps) {
  const [view, setView] = useState(first);
  const [revealed, setRevealed] = useState(false);
  const side = (title: string, which: "old" | "new") => ({
    title,
    class: "mono",
    cell: (change: KeyChange) =>
      change[which] === undefined ? (
        <span class="muted">—</span>
      ) : (
        <Value name={change.key} value={change[which]} revealed={revealed} />
      ),
  });
  const sizeOf = (text: string, format?: Format) =>
    formatSize(format === "binary" ? sizeOfBase64(text) : new Blob([text]).size);
  return (
    <div class="changes">
      <div class="toolbar">
        {children}
        {keys && (
          <>
            <Segments
              label={t("View")}
              value={view}
              onValue={setView}
              options={[
                ["lines", t("Lines")],
                ["keys", t("Keys")],
              ]}
            />
            {Object.entries(kinds).map(([kind, { tone, count }]) => {
              const found = keys.filter(({ change }) => change === kind).length;
              return (
                found > 0 && (
                  <Badge key={kind} tone={tone}>
                    {t(count, { count: formatCount(found) })}
                  </Badge>
                )
              );
            })}
            {keys.length === 0 && <Badge>{t("No key differs")}</Badge>}
          </>
        )}
        <span class="spacer" />
        <Check value={revealed} onValue={setRevealed}>
          {t("Show secrets")}
        </Check>
      </div>
      {before === after ? (
        <p class="none card">{t("The texts are the same.")}</p>
      ) : formats?.includes("binary") ? (
        <p class="none card">
          {t("The binary content differs: {old}, and then {new}.", {
            old: sizeOf(before, formats[0]),
            new: sizeOf(after, formats[1]),
          })}
        </p>
      ) : keys && view === "keys" ? (
        <LongTable
          label={t("Keys")}
          items={keys}
          keyOf={idOfKey}
          empty={t("No key differs")}
          columns={[
            { title: t("Key"), class: "mono", cell: (change) => <KeyName of={change} /> },
            side(labels[0], "old"),
            side(labels[1], "new"),
            {
              title: t("Change"),
              class: "optional",
              width: "6.5rem",
              cell: ({ change }) => <ChangeBadge change={change} />,
            },
          ]}
        />
      ) : (
        <LineDiff key={labels.join()} before={before} after={after} labels={labels} revealed={revealed} />
      )}
    </div>
  );
}
