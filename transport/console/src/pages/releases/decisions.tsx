import { useMemo, useState } from "preact/hooks";
import { call, retryableWriter } from "../../api/client";
import { keptContent } from "../../api/documents";
import type { Applied, Proposal, Proposed } from "../../api/openapi";
import { type Body, nameOf } from "../../api/types";
import { type Phrase, t } from "../../i18n";
import { publish } from "../../publish/PublishDialog";
import { draftOf, dropDraft, markProposed } from "../../state/drafts";
import { namespaces } from "../../state/namespaces";
import { reloadReleases } from "../../state/releases";
import { go, href } from "../../state/route";
import { may, me } from "../../state/session";
import { Button, Field, Input } from "../../ui/controls";
import { Dialog, openDialog } from "../../ui/dialogs";
import { useAction } from "../../ui/hooks";
import { Problem } from "../../ui/notices";
import { toast } from "../../ui/toasts";

interface Decision {
  route: "approve" | "decline" | "renew";
  action: Phrase;
  text: Phrase;
}

function DecisionDialog({
  proposal,
  route,
  action,
  text,
  close,
}: Decision & { proposal: Proposal; close: () => void }) {
  const [comment, setComment] = useState("");
  const write = useMemo(retryableWriter, []);
  const submit = async () => {
    const path = ["proposals", proposal.id, route];
    const answer = await write<Applied | Proposed>("POST", path, { comment } satisfies Body<"approveProposal">).finally(
      reloadReleases,
    );
    if (answer.warnings?.length) toast(t("Done"), answer.warnings);
    namespaces.reload();
    close();
    if ("proposal" in answer) go(href(["proposals", answer.proposal.id]));
  };
  return (
    <Dialog title={t(action)} action={t(action)} danger={route === "decline"} onSubmit={submit} onCancel={close}>
      <p>{t(text)}</p>
      <Field label={t("Comment")}>
        <Input value={comment} onValue={setComment} autofocus />
      </Field>
    </Dialog>
  );
}

/**
 * Renewing a proposal of a whole text would undo what was published meanwhile. This merges the two, and replaces the
 * proposal with the result.
 */
async function mergeAndPropose({ id, changes: [change], preview, message, rollout }: Proposal) {
  const text = preview?.changes[0]?.content;
  if (!change || text === undefined) return;
  const doc = { namespace: change.namespace, dataId: change.dataId };
  const base = await keptContent(doc, change.base);
  if (!base) throw new Error(t("The version that it was made to is no longer kept."));
  const next = { text, format: change.format ?? base.format };
  const title = t("Publish {name}", { name: nameOf(doc) });
  const outcome = await publish({
    doc,
    base,
    next,
    title,
    message,
    plan: rollout,
    propose: true,
    onRebase: () => undefined,
  });
  if (!outcome) return;
  if (draftOf(doc)?.proposal === id) {
    if (outcome.proposal) markProposed(doc, outcome.proposal);
    else dropDraft(doc);
  }
  const body = { comment: t("Replaced by a merged change") } satisfies Body<"declineProposal">;
  await call("POST", ["proposals", id, "decline"], { body }).finally(reloadReleases);
}

export const isOwn = ({ author, person }: Proposal) => [author, person].includes(me.value?.name ?? "");

/** Shows a button for each decision that this user may take on the proposal. */
export function Decisions(proposal: Proposal) {
  const { state, author, changes, stale, preview, rollout } = proposal;
  const { error, run } = useAction();
  if (state !== "open" || !changes.every((change) => may("editor", change))) return null;
  const name = me.value?.name ?? "";
  const mergeable =
    changes.length === 1 && changes[0]?.op === "put" && changes[0].base > 0 && !!preview?.changes.length;
  const offer = (decision: Decision, kind?: "primary", disabled?: boolean) => (
    <Button
      kind={kind}
      disabled={disabled}
      onClick={() => openDialog((close) => <DecisionDialog {...decision} proposal={proposal} close={close} />)}
    >
      {t(decision.action)}
    </Button>
  );
  const approval = rollout ? "Its rollout starts at once." : "It is published to every client at once.";
  return (
    <>
      <Problem error={error} />
      {offer({
        route: "decline",
        action: author === name ? "Withdraw" : "Decline",
        text: "The proposal is closed, and nothing is published.",
      })}
      {stale && author === name && (
        <>
          {offer(
            {
              route: "renew",
              action: "Renew",
              text: "A new proposal takes its place, and makes the same edit to today's documents.",
            },
            mergeable ? undefined : "primary",
            !!preview?.problem,
          )}
          {mergeable && (
            <Button kind="primary" onClick={() => run(() => mergeAndPropose(proposal))}>
              {t("Merge and propose again")}
            </Button>
          )}
        </>
      )}
      {!stale &&
        !isOwn(proposal) &&
        !name.startsWith("token:") &&
        offer({ route: "approve", action: "Approve", text: approval }, "primary", !!preview?.problem)}
    </>
  );
}
