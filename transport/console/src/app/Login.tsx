import { useState } from "preact/hooks";
import { sendAnonymously } from "../api/client";
import type { Session } from "../api/openapi";
import type { Body } from "../api/types";
import { language, t, toggleLanguage } from "../i18n";
import { login } from "../state/session";
import { theme, toggleTheme } from "../state/theme";
import { Button, Field, Input } from "../ui/controls";
import { Dialog } from "../ui/dialogs";
import { useAction, useTitle } from "../ui/hooks";
import { Problem } from "../ui/notices";
import logo from "./logo.svg";

export async function logIn(name: string, password: string) {
  const response = await sendAnonymously(["login"], {
    method: "POST",
    body: { username: name, password } satisfies Body<"login">,
  });
  login.set({ name, token: ((await response.json()) as Session).token });
}

export const Logo = () => <img src={logo} alt="" width={26} height={26} />;

export function Preferences() {
  return (
    <>
      <Button kind="quiet" onClick={toggleLanguage}>
        {language() === "en" ? <span lang="zh-CN">中文</span> : <span lang="en">English</span>}
      </Button>
      <Button
        kind="quiet"
        icon={theme() === "dark" ? "sun" : "moon"}
        label={theme() === "dark" ? t("Light theme") : t("Dark theme")}
        onClick={toggleTheme}
      />
    </>
  );
}

export function LoginPage() {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const { busy, error, run } = useAction();
  useTitle(t("Log in"));
  const submit = (event: Event) => {
    event.preventDefault();
    run(() => logIn(name.trim(), password));
  };
  return (
    <main class="login">
      <form class="card stack" onSubmit={submit} aria-busy={busy}>
        <h1 class="brand">
          <Logo /> Keelson
        </h1>
        <Field label={t("User name")}>
          <Input value={name} onValue={setName} autocomplete="username" required autofocus />
        </Field>
        <Field label={t("Password")}>
          <Input value={password} onValue={setPassword} autocomplete="current-password" secret required />
        </Field>
        <Problem error={error} />
        <Button submit kind="primary">
          {t("Log in")}
        </Button>
        <small>
          {t("On a new server, log in as admin, with the password in the file admin-password of its data folder.")}
        </small>
      </form>
      <div class="row">
        <Preferences />
      </div>
    </main>
  );
}

/** Shown on top of the page, so that the user's work continues after they log in again. */
export function LoginAgain({ name }: { name: string }) {
  const [password, setPassword] = useState("");
  const other = (
    <Button kind="quiet" onClick={() => login.set(undefined)}>
      {t("Use another account")}
    </Button>
  );
  return (
    <Dialog
      title={t("Your login has ended")}
      action={t("Log in")}
      onSubmit={() => logIn(name, password)}
      footer={other}
    >
      <p>{t("Log in again to go on. Your drafts are kept.")}</p>
      <Field label={t("User name")}>
        <input value={name} readOnly autocomplete="username" />
      </Field>
      <Field label={t("Password")}>
        <Input value={password} onValue={setPassword} autocomplete="current-password" secret required autofocus />
      </Field>
    </Dialog>
  );
}
