import { useMemo, useState } from "preact/hooks";
import { historyOf } from "../api/documents";
import type { Content, DocId, Snapshot } from "../api/types";
import { t } from "../i18n";
import { mergeTexts } from "../text/diff";
import { Changes } from "../ui/Changes";
import { Button, Segments } from "../ui/controls";
import { useLoad } from "../ui/hooks";
import { Notice } from "../ui/notices";

export const versionLabel = ({ exists, version }: Snapshot) =>
  exists ? t("Version {version}", { version }) : t("No document");

interface ConflictProps {
  doc: DocId;
  base: Snapshot;
  /** Absent for a deletion. */
  mine?: Content;
  theirs: Snapshot;
  mergeable: boolean;
  /** Called with the content that the user has chosen to publish over the other version. Nothing is published yet. */
  onSettle: (chosen?: Content) => void;
}

export function Conflict({ doc, base, mine, theirs, mergeable, onSettle }: ConflictProps) {
  const [view, setView] = useState<"both" | "theirs" | "mine">("both");
  const latest = useLoad(() => historyOf(doc), [theirs]).data?.[0];
  const merged = useMemo(() => {
    if (!mergeable || !mine || !base.exists || !theirs.exists || theirs.format !== base.format) return undefined;
    const text = mergeTexts(base.text, mine.text, theirs.text);
    return text === undefined ? undefined : { text, format: mine.format };
  }, [base, mine, theirs]);

  const original = { ...base, label: versionLabel(base) };
  const their = { ...theirs, label: t("Theirs: {version}", { version: versionLabel(theirs) }) };
  const own = { text: mine?.text ?? "", format: mine?.format, label: t("Yours") };
  const [left, right] = ({ both: [their, own], theirs: [original, their], mine: [original, own] } as const)[view];
  return (
    <>
      <Notice
        tone="warn"
        actions={
          <>
            {merged && (
              <Button kind="primary" onClick={() => onSettle(merged)}>
                {t("Keep both changes")}
              </Button>
            )}
            <Button onClick={() => onSettle(mine)}>{t("Replace theirs with mine")}</Button>
          </>
        }
      >
        <strong>{t("The document changed while you were working.")}</strong>
        {latest && <p>{[latest.author, latest.message].filter(Boolean).join(": ")}</p>}
        <p>
          {mergeable && !merged
            ? t("The changes overlap, so they cannot be joined. Your text is kept.")
            : t("Nothing of yours has been published or lost.")}
        </p>
      </Notice>
      <Changes
        before={left.text}
        after={right.text}
        formats={[left.format, right.format]}
        labels={[left.label, right.label]}
      >
        <Segments
          label={t("Compare")}
          value={view}
          onValue={setView}
          options={[
            ["both", t("Both versions")],
            ["theirs", t("Their change")],
            ["mine", t("Your change")],
          ]}
        />
      </Changes>
    </>
  );
}
