import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { KeyChange } from "../api/types";
import { formatCount, t } from "../i18n";
import { Badge, Check, Segments } from "./controls";
import { LineDiff } from "./LineDiff";
import { LongTable } from "./Table";
import { Clipped, Value } from "./Value";

const kinds = {
  added: { tone: "good", name: "added", count: "{count} added" },
  changed: { tone: "warn", name: "changed", count: "{count} changed" },
  removed: { tone: "bad", name: "removed", count: "{count} removed" },
} as const;

export const ChangeBadge = ({ change }: Pick<KeyChange, "change">) => <Badge tone={kinds[change].tone}>{t(kinds[change].name)}</Badge>;

interface ChangesProps {
  before: string;
  after: string;
  labels: [string, string];
  /** Absent for texts that have no keys, or do not parse. */
  keys?: KeyChange[];
  first?: "lines" | "keys";
  /** More controls for the toolbar. */
  children?: ComponentChildren;
}

/** The difference between two texts, by line and by key. */
export function Changes({ before, after, labels, keys, first = "lines", children }: ChangesProps) {
  const [view, setView] = useState(first);
  const [revealed, setRevealed] = useState(false);
  const side = (title: string, which: "old" | "new") => ({
    title,
    class: "mono",
    cell: (change: KeyChange) =>
      change[which] === undefined ? <span class="muted">—</span> : <Value name={change.key} value={change[which]} revealed={revealed} />,
  });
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
      ) : keys && view === "keys" ? (
        <LongTable
          label={t("Keys")}
          items={keys}
          keyOf={({ key }) => key}
          empty={t("No key differs")}
          columns={[
            { title: t("Key"), class: "mono", cell: ({ key }) => <Clipped text={key} /> },
            side(labels[0], "old"),
            side(labels[1], "new"),
            { title: t("Change"), class: "optional", width: "6.5rem", cell: ({ change }) => <ChangeBadge change={change} /> },
          ]}
        />
      ) : (
        <LineDiff key={labels.join()} before={before} after={after} labels={labels} revealed={revealed} />
      )}
    </div>
  );
}
