import type { DryRun } from "../api/openapi";
import { type DocId, type Refusal, nameOf } from "../api/types";
import { formatCount, t } from "../i18n";
import { docHref } from "../state/route";
import type { Loaded } from "../ui/hooks";
import { Notice, Refused } from "../ui/notices";

/** Says why a change would be refused. `onLeave` closes the dialog that shows it. */
export function Obstacle({
  doc,
  problem,
  drafted,
  onLeave,
}: {
  doc: DocId;
  problem: Refusal;
  drafted: boolean;
  onLeave: () => void;
}) {
  const exit = (target: string, text: string) => (
    <a class="button" href={target} onClick={() => onLeave()}>
      {text}
    </a>
  );
  if (problem.code === "rollout_in_progress") {
    return (
      <Notice tone="bad" actions={exit(docHref(doc, "rollout"), t("Open the rollout"))}>
        <strong>{t("A rollout of this document is in progress.")}</strong>
        <p>
          {t(
            "This change would not reach its canaries, and promoting it would undo this change. Promote or abort it first.",
          )}{" "}
          {drafted && t("Your text is kept as a draft.")}
        </p>
      </Notice>
    );
  }
  const line = problem.violations?.find(({ document }) => document === nameOf(doc))?.line;
  return (
    <Refused
      {...problem}
      actions={drafted && problem.violations && exit(docHref(doc, "text", { line }), t("Fix it in the text"))}
    />
  );
}

/** How many clients a change would reach. `canaries` is the dry run of its rollout. */
export function Reach({ everyone, canaries }: { everyone?: DryRun; canaries?: Loaded<DryRun> }) {
  const selected = canaries?.data?.affected;
  if (!everyone || (canaries && selected === undefined)) return <span class="reach" />;
  const total = formatCount(everyone.affected);
  return (
    <span class={`reach ${selected === 0 ? "warning" : "muted"}`} role="status">
      {selected === undefined
        ? t("Clients that would get it now: {total}.", { total })
        : t("Clients that this selects now: {count} of {total}.", { count: formatCount(selected), total })}{" "}
      {everyone.incomplete.length > 0 && t("Not counted: those of {nodes}.", { nodes: everyone.incomplete.join(", ") })}
    </span>
  );
}
