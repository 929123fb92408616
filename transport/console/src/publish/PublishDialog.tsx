import { useMemo, useState } from "preact/hooks";
import { failedWith, retryableWriter } from "../api/client";
import { check, current } from "../api/documents";
import { type Content, type DocId, type Snapshot, type Written, conditionOf, nameOf, sameContent } from "../api/types";
import { t } from "../i18n";
import { refreshNamespaces } from "../state/namespaces";
import { diffKeys } from "../text/diff";
import { Changes } from "../ui/Changes";
import { Field, Input } from "../ui/controls";
import { Dialog, openDialog, useTypedConfirmation } from "../ui/dialogs";
import { useLoad } from "../ui/hooks";
import { Await, Notice, describeFault } from "../ui/notices";
import { toast } from "../ui/toasts";
import { Conflict, versionLabel } from "./Conflict";

/** A change to one document. Every write of a document is one of these, and passes through `publish`. */
export interface Proposal {
  doc: DocId;
  title: string;
  /** What the user was looking at. If the document has moved on, they are asked. */
  base: Snapshot;
  /** Absent for a deletion. */
  next?: Content;
  message?: string;
  /** Set for an edit of the base, which can be merged with another's. It hears how the user settled a conflict. */
  onRebase?: (base: Snapshot, next: Content) => void;
}

/** Shows the change, and resolves with the document as published, or with undefined if it was not. */
export const publish = (proposal: Proposal) => openDialog<Snapshot>((close) => <PublishDialog proposal={proposal} close={close} />);

async function review(doc: DocId, base: Snapshot, next?: Content) {
  // A stored text that cannot be checked, as after a limit was lowered, must still be replaceable.
  const [before, after] = await Promise.all([base.exists ? check(doc, base).catch(() => null) : undefined, next && check(doc, next)]);
  const keyed = before !== null && !after?.fault && (next ?? base).format !== "text";
  return {
    fault: after?.fault,
    warnings: after?.warnings ?? [],
    keys: keyed ? diffKeys(before?.keys ?? [], after?.keys ?? []) : undefined,
  };
}

function PublishDialog({ proposal, close }: { proposal: Proposal; close: (published?: Snapshot) => void }) {
  const { doc, title, onRebase } = proposal;
  const [{ base, next }, setChange] = useState<Pick<Proposal, "base" | "next">>(proposal);
  const [message, setMessage] = useState(proposal.message ?? "");
  const [theirs, setTheirs] = useState<Snapshot>();
  const [confirmation, confirmed] = useTypedConfirmation(next ? undefined : nameOf(doc));
  const write = useMemo(retryableWriter, []);

  const noteIfOvertaken = (latest: Snapshot) => {
    if (latest.version > base.version && conditionOf(latest) !== conditionOf(base)) setTheirs(latest);
  };
  const reviewed = useLoad(async () => (await Promise.all([review(doc, base, next), current(doc).then(noteIfOvertaken)]))[0], [base, next]);
  const pointless = next ? base.exists && sameContent(base, next) : !base.exists;

  const submit = async () => {
    const op = { ...doc, op: next ? "put" : "delete", content: next?.text, format: next?.format, ifVersion: conditionOf(base) };
    try {
      const { version, warnings } = await write<Written>("POST", ["txn"], { message, ops: [op] });
      toast(t(next ? "Published {name} as version {version}" : "Deleted {name}", { name: nameOf(doc), version }), warnings);
      refreshNamespaces();
      close({ text: next?.text ?? "", format: (next ?? base).format, version, exists: !!next });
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
      action={next ? t("Publish") : t("Delete")}
      danger={!next}
      disabled={!!theirs || !reviewed.fresh || !reviewed.data || !!reviewed.data.fault || pointless || !confirmed}
      onSubmit={submit}
      onCancel={close}
      footer={
        <>
          {confirmation}
          <Field label={t("Message")}>
            <Input value={message} onValue={setMessage} placeholder={t("Why this change? It is kept in history.")} autofocus={!!next} />
          </Field>
        </>
      }
    >
      {theirs ? (
        <Conflict doc={doc} base={base} mine={next} theirs={theirs} mergeable={!!onRebase} onSettle={(chosen) => settle(theirs, chosen)} />
      ) : (
        <Await loaded={reviewed}>
          {({ fault, warnings, keys }) => (
            <>
              {!next && (
                <Notice tone="warn">
                  {t("Programs that read this document will lose it at once. Its history stays, and it can be restored from there.")}
                </Notice>
              )}
              {fault && <Notice tone="bad">{describeFault(fault)}</Notice>}
              {warnings.length > 0 && (
                <Notice tone="warn">
                  {warnings.map((warning) => (
                    <p key={warning}>{warning}</p>
                  ))}
                </Notice>
              )}
              {next && base.exists && base.format !== next.format && (
                <Notice tone="warn">{t("The format changes from {old} to {new}.", { old: base.format, new: next.format })}</Notice>
              )}
              <Changes
                before={base.text}
                after={next?.text ?? ""}
                keys={keys}
                labels={[versionLabel(base), next ? t("To be published") : t("Deleted")]}
              />
            </>
          )}
        </Await>
      )}
    </Dialog>
  );
}
