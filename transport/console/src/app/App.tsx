import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { call, contact } from "../api/client";
import type { Caller } from "../api/openapi";
import { t } from "../i18n";
import { draftsAtRisk } from "../state/drafts";
import { namespaces } from "../state/namespaces";
import { proposals, reloadReleases, rollouts } from "../state/releases";
import { route } from "../state/route";
import { login, me } from "../state/session";
import { Button } from "../ui/controls";
import { Dialogs } from "../ui/dialogs";
import { useLoad, usePolling } from "../ui/hooks";
import { Await, Notice } from "../ui/notices";
import { Toasts } from "../ui/toasts";
import { LoginAgain, LoginPage } from "./Login";
import { pageAt } from "./pages";
import { Sidebar } from "./Sidebar";
import { TopBar } from "./TopBar";

export function App() {
  const { name, token } = login.get() ?? {};
  const user = useRef(name);
  // Data that was loaded for one user must never be shown to the next.
  if (user.current && user.current !== name) {
    location.reload();
    return null;
  }
  user.current = name;
  if (!name) return <LoginPage />;
  return (
    <>
      <Session />
      <Dialogs />
      {!token && <LoginAgain name={name} />}
      <Toasts />
    </>
  );
}

function Session() {
  const place = route.value.path.slice(0, 3).join("/");
  // Grants and namespaces may change at any time, and no watch reports that.
  const loaded = useLoad(async () => {
    namespaces.reload();
    reloadReleases();
    const latest = await call<Caller>("GET", ["me"]);
    if (JSON.stringify(latest) !== JSON.stringify(me.peek())) me.value = latest;
    return latest;
  }, [place, contact.value === "lost"]);
  return me.value ? <Shell place={place} /> : <Await loaded={loaded}>{() => null}</Await>;
}

/** How often the menu's counts are brought up to date. */
const countsPause = 30_000;

function Shell({ place }: { place: string }) {
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  usePolling(rollouts, countsPause);
  usePolling(proposals, countsPause);
  useEffect(() => {
    setMenuOpen(false);
    if (!main.current?.contains(document.activeElement) && !document.activeElement?.closest("dialog, .search"))
      main.current?.focus();
  }, [place]);
  return (
    <div class={`shell ${menuOpen ? "menu-open" : ""}`}>
      <button class="button skip" onClick={() => main.current?.focus()}>
        {t("Skip to content")}
      </button>
      <TopBar menuOpen={menuOpen} onMenu={() => setMenuOpen(!menuOpen)} />
      <Sidebar onNavigate={() => setMenuOpen(false)} />
      <main ref={main} tabIndex={-1}>
        {contact.value === "lost" && (
          <Notice tone="warn">{t("The server does not answer. What you see may be out of date.")}</Notice>
        )}
        {contact.value === "stale" && (
          <Notice tone="warn">
            {t("This node is out of touch with a leader. What you see may be out of date, and publishing may fail.")}
          </Notice>
        )}
        {draftsAtRisk.value && (
          <Notice tone="warn">
            {t("The browser has no room for your draft. Publish it before you close this tab.")}
          </Notice>
        )}
        <Page key={place} />
      </main>
    </div>
  );
}

function Page() {
  const [failure] = useErrorBoundary(reportError) as [unknown, unknown];
  if (!failure) return pageAt(route.value.path);
  return (
    <Notice tone="bad" actions={<Button onClick={() => location.reload()}>{t("Reload")}</Button>}>
      {t("This page failed. Your drafts are kept.")}
    </Notice>
  );
}
