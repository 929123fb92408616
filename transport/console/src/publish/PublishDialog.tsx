import { useMemo, useState } from "preact/hooks";
import { failedWith, retryableWriter } from "../api/client";
import { check, current } from "../api/documents";
import type { Applied, Proposed } from "../api/openapi";
import { requestFor } from "../api/releases";
import {
  type Content,
  type DocId,
  type Snapshot,
  conditionOf,
  hasKeys,
  nameOf,
  isSameContentLater,
  sameContent,
} from "../api/types";
import { t } from "../i18n";
import { namespaces } from "../state/namespaces";
import { reloadReleases } from "../state/releases";
import { docHref, go, href } from "../state/route";
import { diffKeys } from "../text/diff";
import { Changes } from "../ui/Changes";
import { Field, Input } from "../ui/controls";
import { Dialog, openDialog, useTypedConfirmation } from "../ui/dialogs";
import { useLoad } from "../ui/hooks";
import { Await, Notice, describeFault } from "../ui/notices";
import { toast } from "../ui/toasts";
import { Conflict, versionLabel } from "./Conflict";
import { type Delivery, useDelivery } from "./useDelivery";
import { Obstacle } from "./Verdict";

/** A change to one document. Every write of a document is one of these, and passes through `publish`. */
export interface Change extends Delivery {
  doc: DocId;
  title: string;
  /** The version that the user was looking at. If the document has changed since, they are asked what to do. */
  base: Snapshot;
  /** Absent for a deletion. */
  next?: Content;
  message?: string;
  /**
   * Set if the change is an edit of `base`, and so can be merged with someone else's. It is called with the user's
   * resolution of a conflict.
   */
  onRebase?: (base: Snapshot, next: Content) => void;
}

/** What became of a change. A rollout has neither of these. */
interface Outcome {
  published?: Snapshot;
  proposal?: string;
}

/**
 * Shows the change for confirmation, and resolves with undefined if it is cancelled. After a proposal or a rollout, it
 * opens that one's page.
 */
export const publish = (change: Change) =>
  openDialog<Outcome>((close) => <PublishDialog change={change} close={close} />);

async function review(doc: DocId, base: Snapshot, next?: Content) {
  // The check of the stored text can fail, for example after a limit was lowered. It must still be possible to replace
  // that text.
  const [before, after] = await Promise.all([
    base.exists ? check(doc, base).catch(() => null) : undefined,
    next && check(doc, next),
  ]);
  const keyed = before !== null && !after?.fault && hasKeys((next ?? base).format);
  return {
    fault: after?.fault,
    warnings: after?.warnings ?? [],
    keys: keyed ? diffKeys(before?.keys ?? [], after?.keys ?? []) : undefined,
  };
}

function PublishDialog({ change, close }: { change: Change; close: (outcome?: Outcome) => void }) {
  const { doc, title, onRebase } = change;
  const [{ base, next }, setChange] = useState<Pick<Change, "base" | "next">>(change);
  const [message, setMessage] = useState(change.message ?? "");
  const [theirs, setTheirs] = useState<Snapshot>();
  const [confirmation, confirmed] = useTypedConfirmation(next ? undefined : nameOf(doc));
  const write = useMemo(retryableWriter, []);

  const noteIfOvertaken = (latest: Snapshot) => {
    if (isSameContentLater(base, latest)) setChange({ base: latest, next });
    else if (latest.version > base.version && conditionOf(latest) !== conditionOf(base)) setTheirs(latest);
  };
  const reviewed = useLoad(
    async () => (await Promise.all([review(doc, base, next), current(doc).then(noteIfOvertaken)]))[0],
    [base, next],
  );
  const pointless = next ? base.exists && sameContent(base, next) : !base.exists;

  const ready = !!reviewed.data && !reviewed.data.fault && !pointless;
  const { plan, propose, problem, ...delivery } = useDelivery({ doc, next }, ready, !!next && base.exists, change);

  const submit = async () => {
    const { path, body, query, headers } = requestFor({ doc, next, plan, message, ifVersion: conditionOf(base) });
    try {
      const options = { headers, query: { ...query, propose: propose ? "true" : "" } };
      const answer = await write<Applied | Proposed>("POST", path, body, options);
      const { warnings } = answer;
      if ("proposal" in answer || plan) {
        const proposal = "proposal" in answer ? answer.proposal : undefined;
        toast(
          t(proposal ? "Proposed a change to {name}" : "Started a rollout of {name}", { name: nameOf(doc) }),
          warnings,
        );
        reloadReleases();
        close({ proposal: proposal?.id });
        return go(proposal ? href(["proposals", proposal.id]) : docHref(doc, "rollout"));
      }
      const { version } = answer;
      toast(
        t(next ? "Published {name} as version {version}" : "Deleted {name}", { name: nameOf(doc), version }),
        warnings,
      );
      namespaces.reload();
      close({ published: { text: next?.text ?? "", format: (next ?? base).format, version, exists: !!next } });
    } catch (error) {
      if (!failedWith(error, "version_mismatch")) throw error;
      setTheirs(await current(doc, "linearizable"));
    }
  };

  const settle = (latest: Snapshot, chosen?: Content) => {
    if (chosen) onRebase?.(latest, chosen);
    setChange({ base: latest, next: chosen });
    setTheirs(undefined);
  };

  return (
    <Dialog
      wide
      title={title}
      action={propose ? t("Propose") : plan ? t("Start the rollout") : next ? t("Publish") : t("Delete")}
      danger={!next && !propose}
      disabled={!!theirs || !reviewed.fresh || !ready || !!problem || delivery.incomplete || !confirmed}
      onSubmit={submit}
      onCancel={close}
      footer={
        <>
          {confirmation}
          <Field label={t("Message")}>
            <Input
              value={message}
              onValue={setMessage}
              placeholder={t("Why this change? It is kept in history.")}
              autofocus={!!next}
            />
          </Field>
        </>
      }
    >
      {theirs ? (
        <Conflict
          doc={doc}
          base={base}
          mine={next}
          theirs={theirs}
          mergeable={!!onRebase}
          onSettle={(chosen) => settle(theirs, chosen)}
        />
      ) : (
        <Await loaded={reviewed}>
          {({ fault, warnings, keys }) => (
            <>
              {!next && (
                <Notice tone="warn">
                  {t(
                    "Programs that read this document will lose it at once. Its history stays, and it can be restored from there.",
                  )}
                </Notice>
              )}
              {problem && <Obstacle doc={doc} problem={problem} drafted={!!onRebase} onLeave={close} />}
              {fault && <Notice tone="bad">{describeFault(fault)}</Notice>}
              {warnings.length > 0 && (
                <Notice tone="warn">
                  {warnings.map((warning) => (
                    <p key={warning}>{warning}</p>
                  ))}
                </Notice>
              )}
              {next && base.exists && base.format !== next.format && (
                <Notice tone="warn">
                  {t("The format changes from {old} to {new}.", { old: base.format, new: next.format })}
                </Notice>
              )}
              <Changes
                before={base.text}
                after={next?.text ?? ""}
                formats={[base.format, next?.format]}
                keys={keys}
                labels={[versionLabel(base), next ? t("To be published") : t("Deleted")]}
              />
              {ready && !problem && delivery.controls}
            </>
          )}
        </Await>
      )}
    </Dialog>
  );
}
