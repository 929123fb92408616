import type { Audience } from "../api/openapi";
import type { Plan } from "../api/releases";
import { t } from "../i18n";
import { splitList } from "../pages/access/grants";
import { Badge, Field, Input } from "../ui/controls";

/** A rollout plan as the user types it. The form that widens a rollout has no threshold. */
export interface PlanText {
  percent: string;
  labels: string;
  addresses: string;
  threshold?: string;
}

export const textOfPlan = ({ percent, labels, addresses, threshold }: Plan): PlanText => ({
  percent: percent ? String(percent) : "",
  labels: labels.join(", "),
  addresses: addresses.join(", "),
  threshold: String(threshold),
});

/** A label's value may hold spaces, so only commas separate labels. */
export const parseAudience = (text: PlanText): Required<Audience> => ({
  percent: Number(text.percent),
  labels: text.labels.split(/[,，]/).flatMap((label) => label.trim() || []),
  addresses: splitList(text.addresses),
});

export const parsePlan = (text: PlanText): Plan => ({ ...parseAudience(text), threshold: Number(text.threshold) });

export const selectsNobody = ({ percent, labels, addresses }: Required<Audience>) =>
  !percent && !labels.length && !addresses.length;

export function PlanFields({
  text,
  onText,
  least = 0,
}: {
  text: PlanText;
  onText: (text: PlanText) => void;
  least?: number;
}) {
  const number = (name: "percent" | "threshold", min: number, step: number | "any") => (
    <input
      type="number"
      min={min}
      max={100}
      step={step}
      value={text[name]}
      onInput={(event) => onText({ ...text, [name]: event.currentTarget.value })}
    />
  );
  return (
    <div class="plan">
      <Field label={t("Percent of clients")}>{number("percent", least, "any")}</Field>
      <Field label={t("Labels")}>
        <Input
          value={text.labels}
          onValue={(labels) => onText({ ...text, labels })}
          placeholder="zone=east, name=web-1"
        />
      </Field>
      <Field label={t("Addresses")}>
        <Input
          value={text.addresses}
          onValue={(addresses) => onText({ ...text, addresses })}
          placeholder="10.1.0.0/24"
        />
      </Field>
      {text.threshold !== undefined && <Field label={t("Rejections that abort it")}>{number("threshold", 1, 1)}</Field>}
    </div>
  );
}

export function AudienceBadges({ percent, labels, addresses }: Required<Audience>) {
  return (
    <span class="row audience">
      {[...(percent ? [`${percent}%`] : []), ...labels, ...addresses].map((part) => (
        <Badge key={part} tone="accent">
          {part}
        </Badge>
      ))}
    </span>
  );
}
