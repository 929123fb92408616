import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Fault } from "../api/types";
import { type Phrase, t } from "../i18n";
import { Button } from "./controls";
import { type Loaded, useTitle } from "./hooks";

export function Notice({ tone, children, actions }: { tone?: "warn" | "bad"; children: ComponentChildren; actions?: ComponentChildren }) {
  return (
    <div class={`notice ${tone ?? ""}`} role={tone === "bad" ? "alert" : "status"}>
      <div>{children}</div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

const headlines: Record<string, Phrase> = {
  unreachable: "The server did not answer.",
  unauthenticated: "The name or the password is wrong.",
  forbidden: "You may not do this.",
  address_refused: "Your address may not read this.",
  not_found: "Not found.",
  invalid_content: "The text is not valid.",
  too_large: "It is too large.",
  overloaded: "Too many requests. Try again in a moment.",
  unavailable: "The cluster is not available. Nothing was changed.",
  outcome_unknown: "The outcome is unknown. It is safe to try again.",
};

/** The server's detail is in English, so a translated headline goes before it. */
export function Problem({ error, retry }: { error: unknown; retry?: () => void }) {
  if (!error) return null;
  return (
    <Notice tone="bad" actions={retry && <Button onClick={retry}>{t("Try again")}</Button>}>
      {error instanceof ApiError && <strong>{t(headlines[error.code] ?? "The request was refused.")} </strong>}
      {error instanceof Error && error.message}
    </Notice>
  );
}

export const describeFault = ({ line, detail }: Fault) => (line ? t("Line {line}: {detail}", { line, detail }) : detail);

export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  if (loaded.error) return <Problem error={loaded.error} retry={loaded.reload} />;
  return loaded.data === undefined ? <Loading /> : <>{children(loaded.data)}</>;
}

export const Loading = () => <p class="loading">{t("Loading…")}</p>;

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function PageHead({
  title,
  heading,
  about,
  children,
}: {
  title: string;
  heading?: ComponentChildren;
  about?: ComponentChildren;
  children?: ComponentChildren;
}) {
  useTitle(title);
  return (
    <div class="page-head">
      <div>
        <h1>{heading ?? title}</h1>
        {about && <p class="about">{about}</p>}
      </div>
      <div class="row">{children}</div>
    </div>
  );
}
