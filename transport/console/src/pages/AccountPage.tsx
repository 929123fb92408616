import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { Body } from "../api/types";
import { logIn } from "../app/Login";
import { t } from "../i18n";
import { me } from "../state/session";
import { Button, Field, Input } from "../ui/controls";
import { useAction } from "../ui/hooks";
import { PageHead, Problem } from "../ui/notices";
import { toast } from "../ui/toasts";
import { Grants } from "./access/grants";

function PasswordForm({ name }: { name: string }) {
  const blank = { old: "", next: "", again: "" };
  const [typed, setTyped] = useState(blank);
  const { busy, error, run } = useAction();
  const bind = (field: keyof typeof blank) => ({
    value: typed[field],
    onValue: (value: string) => setTyped((last) => ({ ...last, [field]: value })),
    secret: true,
    required: true,
  });
  const submit = (event: Event) => {
    event.preventDefault();
    run(async () => {
      if (typed.next !== typed.again) throw new Error(t("The two new passwords differ."));
      await call("PUT", ["me", "password"], {
        body: { old: typed.old, new: typed.next } satisfies Body<"changePassword">,
      });
      await logIn(name, typed.next);
      setTyped(blank);
      toast(t("Your password is changed, and your other logins have ended."));
    });
  };
  return (
    <form class="card stack form" onSubmit={submit} aria-busy={busy}>
      <h2>{t("Change password")}</h2>
      <input hidden readOnly autocomplete="username" value={name} />
      <Field label={t("Current password")}>
        <Input {...bind("old")} autocomplete="current-password" />
      </Field>
      <Field label={t("New password")}>
        <Input {...bind("next")} autocomplete="new-password" />
      </Field>
      <Field label={t("New password again")}>
        <Input {...bind("again")} autocomplete="new-password" />
      </Field>
      <Problem error={error} />
      <div class="row">
        <Button submit kind="primary">
          {t("Change password")}
        </Button>
      </div>
    </form>
  );
}

export function AccountPage() {
  if (!me.value) return null;
  const { name, grants, address } = me.value;
  return (
    <>
      <PageHead title={t("Your account")} />
      <dl class="card facts form">
        <dt>{t("User name")}</dt>
        <dd>{name}</dd>
        <dt>{t("Roles")}</dt>
        <dd>
          <Grants grants={grants} />
        </dd>
        <dt>{t("Address")}</dt>
        <dd class="mono">{address}</dd>
      </dl>
      <PasswordForm name={name} />
    </>
  );
}
