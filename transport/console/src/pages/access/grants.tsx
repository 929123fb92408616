import type { ComponentChildren } from "preact";
import type { Grant, Role } from "../../api/openapi";
import { t } from "../../i18n";
import { roles } from "../../state/session";
import { Badge, Field, Input, Select } from "../../ui/controls";

export const splitList = (text: string) => text.split(/[\s,，]+/).filter(Boolean);

export function Grants({ grants }: { grants: Grant[] }) {
  return (
    <div class="grants">
      {grants.map(({ role, scopes }, i) => (
        <div key={i}>
          <Badge tone={role === "admin" ? "accent" : undefined}>{t(role)}</Badge>{" "}
          {scopes.includes("*") ? t("everything") : <span class="mono">{scopes.join(", ")}</span>}
        </div>
      ))}
    </div>
  );
}

/** A grant as the user types it. */
interface GrantText {
  role: Role;
  scopes: string;
}

export const blankGrant: GrantText = { role: "reader", scopes: "" };
export const parseGrant = ({ role, scopes }: GrantText): Grant => ({ role, scopes: splitList(scopes) });

export function GrantFields({
  grant,
  onChange,
  children,
}: {
  grant: GrantText;
  onChange: (grant: GrantText) => void;
  children?: ComponentChildren;
}) {
  return (
    <div class="grant-fields">
      <Field label={t("Role")}>
        <Select
          value={grant.role}
          onValue={(role) => onChange({ ...grant, role })}
          options={roles.map((role) => [role, t(role)])}
        />
      </Field>
      <Field label={t("Scopes")}>
        <Input
          value={grant.scopes}
          onValue={(scopes) => onChange({ ...grant, scopes })}
          required
          placeholder="shop, billing/prod.yaml"
        />
      </Field>
      {children}
    </div>
  );
}

export const GrantHelp = () => (
  <small>
    {t(
      "A reader reads, an editor also publishes, and an admin also manages access. A scope is a namespace, one document, or * for everything.",
    )}
  </small>
);
