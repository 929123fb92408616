import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { retryableWriter } from "../../api/client";
import { docPath, keptContent } from "../../api/documents";
import type { Rollout } from "../../api/openapi";
import { candidateOf } from "../../api/releases";
import { type Body, type Snapshot, nameOf } from "../../api/types";
import { t } from "../../i18n";
import { confirmDiscard } from "../../publish/actions";
import { AudienceBadges, PlanFields, type PlanText, parseAudience } from "../../publish/audience";
import { saveDraft } from "../../state/drafts";
import { rollouts } from "../../state/releases";
import { docHref, go } from "../../state/route";
import { Button, Field, Input } from "../../ui/controls";
import { Dialog, openDialog } from "../../ui/dialogs";
import { useAction } from "../../ui/hooks";
import { Problem } from "../../ui/notices";

interface StepProps {
  rollout: Rollout;
  close: () => void;
}

interface StepDialogProps extends StepProps {
  step: "widen" | "promote" | "abort";
  title: string;
  action: string;
  body?: Body<"widenRollout" | "abortRollout">;
  disabled?: boolean;
  children: ComponentChildren;
}

/** The request names its rollout, so that it cannot affect a later one that the user has not seen. */
function StepDialog({ rollout, close, step, body, children, ...dialog }: StepDialogProps) {
  const write = useMemo(retryableWriter, []);
  const submit = async () => {
    await write("POST", docPath(rollout, "rollout", step), body, { query: { rollout: rollout.id } }).finally(
      rollouts.reload,
    );
    close();
  };
  return (
    <Dialog {...dialog} danger={step === "abort"} onSubmit={submit} onCancel={close}>
      {children}
    </Dialog>
  );
}

function Widen(props: StepProps) {
  const { percent } = props.rollout;
  const [text, setText] = useState<PlanText>({ percent: percent ? String(percent) : "", labels: "", addresses: "" });
  const more = parseAudience(text);
  const wider = more.percent > percent || more.labels.length + more.addresses.length > 0;
  return (
    <StepDialog
      {...props}
      step="widen"
      title={t("Widen the rollout")}
      action={t("Widen")}
      body={more}
      disabled={!wider}
    >
      <p>{t("Raise the percent, or add labels or addresses. These canaries stay:")}</p>
      <AudienceBadges {...props.rollout} />
      <PlanFields text={text} onText={setText} least={percent} />
    </StepDialog>
  );
}

function Promote(props: StepProps) {
  const { length: count } = props.rollout.rejections;
  return (
    <StepDialog {...props} step="promote" title={t("Promote the rollout")} action={t("Promote")}>
      <p>{t("Every client of {name} gets the candidate at once.", { name: nameOf(props.rollout) })}</p>
      {count > 0 && <p class="warning">{t("Canaries that have rejected it: {count}.", { count })}</p>}
    </StepDialog>
  );
}

function Abort(props: StepProps) {
  const [reason, setReason] = useState("");
  return (
    <StepDialog {...props} step="abort" title={t("Abort the rollout")} action={t("Abort")} body={{ reason }}>
      <p>{t("The canaries go back to the stable text at once. The candidate is kept, so that it can be mended.")}</p>
      <Field label={t("Reason")}>
        <Input value={reason} onValue={setReason} autofocus />
      </Field>
    </StepDialog>
  );
}

export function Steps({ rollout }: { rollout: Rollout }) {
  const open = (Step: typeof Widen) => () => openDialog((close) => <Step rollout={rollout} close={close} />);
  return (
    <div class="row">
      <Button onClick={open(Abort)}>{t("Abort")}</Button>
      <Button onClick={open(Widen)}>{t("Widen")}</Button>
      <Button kind="primary" onClick={open(Promote)}>
        {t("Promote")}
      </Button>
    </div>
  );
}

/**
 * Makes an aborted candidate the draft. The draft starts from the rollout's base, so that it cannot silently undo what
 * was published since.
 */
export function EditCandidate({ rollout, live }: { rollout: Rollout; live: Snapshot }) {
  const { error, run } = useAction();
  const doc = { namespace: rollout.namespace, dataId: rollout.dataId };
  const take = async () => {
    const [candidate, base] = await Promise.all([candidateOf(doc), keptContent(doc, rollout.base)]);
    if (!candidate || !(await confirmDiscard(doc))) return;
    saveDraft(doc, base ?? live, candidate);
    go(docHref(doc, "text"));
  };
  return (
    <>
      <Problem error={error} />
      <Button icon="pencil" onClick={() => run(take)}>
        {t("Edit the candidate")}
      </Button>
    </>
  );
}
