import type { KeyLocation } from "../api/types";
import { t } from "../i18n";
import { Badge } from "./controls";
import { Clipped } from "./Value";

export const partLabel = ({ part = 1, condition }: Omit<KeyLocation, "key">) =>
  condition ? t("Part {part}, for {condition}", { part, condition }) : t("Part {part}", { part });

export const PartBadge = (of: { in: Omit<KeyLocation, "key"> }) =>
  of.in.part ? <Badge tone={of.in.condition ? "accent" : undefined}>{partLabel(of.in)}</Badge> : null;

/** A key, and the part that it is in if the document has parts. */
export const KeyName = ({ of }: { of: KeyLocation }) => (
  <>
    <Clipped text={of.key} />
    <PartBadge in={of} />
  </>
);
