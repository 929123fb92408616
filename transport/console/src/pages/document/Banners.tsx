import { nameOf } from "../../api/types";
import { t } from "../../i18n";
import { AudienceBadges } from "../../publish/audience";
import { openProposals, rolloutOf } from "../../state/releases";
import { docHref, href } from "../../state/route";
import { Notice } from "../../ui/notices";
import { EditCandidate } from "../releases/steps";
import type { OpenDocument } from "./useDocument";

export function RolloutBanner({ doc, live, draft, latest, editable }: OpenDocument) {
  const rollout = rolloutOf(doc);
  const open = (
    <a class="button" href={docHref(doc, "rollout")}>
      {t("Open the rollout")}
    </a>
  );
  if (rollout?.state === "active") {
    return (
      <Notice tone="warn" actions={open}>
        <div class="row">
          <strong>{t("A rollout of this document is in progress.")}</strong>
          <AudienceBadges {...rollout} />
        </div>
        {t("Canaries have the candidate. This is the stable text, which cannot change until the rollout ends.")}
      </Notice>
    );
  }
  // This banner is shown while the document's last change is an automatic abort, caused by rejections.
  if (!rollout || rollout.rejections.length < rollout.threshold || latest?.author !== rollout.endedBy) return null;
  return (
    <Notice
      tone="bad"
      actions={
        <>
          {editable && !draft && <EditCandidate rollout={rollout} live={live} />}
          {open}
        </>
      }
    >
      <strong>{t("The rollout aborted itself, and the canaries are back on the stable text.")}</strong>
      <p>{rollout.reason}</p>
    </Notice>
  );
}

export function ProposalBanner({ doc }: OpenDocument) {
  const waiting = openProposals().filter(({ changes }) => changes.some((change) => nameOf(change) === nameOf(doc)));
  if (!waiting[0]) return null;
  const target =
    waiting.length === 1 ? href(["proposals", waiting[0].id]) : href(["proposals"], { filter: nameOf(doc) });
  return (
    <Notice>
      <a href={target}>{t("Proposals that wait for approval: {count}", { count: waiting.length })}</a>
    </Notice>
  );
}
