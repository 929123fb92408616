import { useMemo, useState } from "preact/hooks";
import { type Plan, type Write, dryRun } from "../api/releases";
import { t } from "../i18n";
import { reviewed } from "../state/releases";
import { Check, Segments } from "../ui/controls";
import { useLoad, useDebounced } from "../ui/hooks";
import { Problem } from "../ui/notices";
import { PlanFields, parsePlan, selectsNobody, textOfPlan } from "./audience";
import { Reach } from "./Verdict";

export interface Delivery {
  /** Set to roll out to canaries. */
  plan?: Plan;
  propose?: boolean;
}

const usualPlan = { percent: 10, labels: [], addresses: [], threshold: 1 };

/**
 * Makes a dry run of a change once it is `ready`. Asks the user whether the change goes to everyone or to canaries, and
 * whether it waits for approval.
 */
export function useDelivery({ doc, next }: Write, ready: boolean, mayRollOut: boolean, initial: Delivery) {
  const [audience, setAudience] = useState<"everyone" | "canaries">(initial.plan ? "canaries" : "everyone");
  const [text, setText] = useState(() => textOfPlan(initial.plan ?? usualPlan));
  const [asked, setAsked] = useState(!!initial.propose);
  const plan = useMemo(
    () => (mayRollOut && audience === "canaries" ? parsePlan(text) : undefined),
    [mayRollOut, audience, text],
  );
  const settled = useDebounced(plan);

  const everyone = useLoad(() => (ready ? dryRun({ doc, next }) : undefined), [ready, next]);
  const canaries = useLoad(
    () => (ready && settled && !selectsNobody(settled) ? dryRun({ doc, next, plan: settled }) : undefined),
    [ready, next, settled],
  );
  const required = everyone.data?.reviewRequired ?? !!reviewed.data?.includes(doc.namespace);
  const propose = required || asked;

  const controls = (
    <div class="delivery stack">
      <div class="toolbar">
        {mayRollOut && (
          <Segments
            label={t("Who gets it")}
            value={audience}
            onValue={setAudience}
            options={[
              ["everyone", t("Everyone")],
              ["canaries", t("Canaries first")],
            ]}
          />
        )}
        <Reach everyone={everyone.data} canaries={plan && canaries} />
        <Check value={propose} onValue={setAsked} disabled={required}>
          {required ? t("This namespace requires approval") : t("Ask for approval")}
        </Check>
      </div>
      {plan && (
        <>
          <PlanFields text={text} onText={setText} />
          <small>
            {t(
              "A client that any one of these selects is a canary. The others keep the current text until you promote it.",
            )}
          </small>
        </>
      )}
      <Problem
        error={everyone.error ?? (plan && canaries.error)}
        retry={everyone.error ? everyone.reload : undefined}
      />
    </div>
  );
  return { plan, propose, controls, problem: everyone.data?.problem, incomplete: !!plan && selectsNobody(plan) };
}
