import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { drafts, dropDraft } from "../state/drafts";
import { go, href, param, route } from "../state/route";
import { login, me } from "../state/session";
import { Button } from "../ui/controls";
import { confirm } from "../ui/dialogs";
import { Icon } from "../ui/Icon";
import { Logo, Preferences } from "./Login";

/** Drafts may hold secrets, so logging out deletes them from the browser. */
async function logOut() {
  const text = t("Logging out discards your unpublished drafts: {count}.", { count: drafts.value.length });
  if (drafts.value.length && !(await confirm({ title: t("Log out"), text, action: t("Discard and log out") }))) return;
  for (const { doc } of drafts.value) dropDraft(doc);
  login.set(undefined);
}

function SearchBox() {
  const input = useRef<HTMLInputElement>(null);
  const asked = route.value.path[0] === "search" ? param("q") : "";
  useLayoutEffect(() => {
    if (input.current) input.current.value = asked;
  }, [asked]);
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      const [target] = event.composedPath();
      if (
        event.key !== "/" ||
        event.ctrlKey ||
        event.metaKey ||
        (target instanceof HTMLElement && (target.isContentEditable || target.closest("input, textarea, select")))
      )
        return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  const submit = (event: Event) => {
    event.preventDefault();
    go(href(["search"], { q: input.current?.value.trim() }));
  };
  return (
    <form role="search" class="filter search" onSubmit={submit}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={t("Search names, keys and values")}
        placeholder={t("Search names, keys and values")}
        aria-keyshortcuts="/"
        spellcheck={false}
      />
      <kbd class="optional">/</kbd>
    </form>
  );
}

export function TopBar({ menuOpen, onMenu }: { menuOpen: boolean; onMenu: () => void }) {
  return (
    <header class="top-bar">
      <button class="button quiet bare menu" aria-label={t("Menu")} aria-expanded={menuOpen} onClick={onMenu}>
        <Icon name="menu" />
      </button>
      <a class="brand" href="#/">
        <Logo /> Keelson
      </a>
      <SearchBox />
      <div class="row">
        <Preferences />
        <a class="button quiet" href={href(["account"])} title={t("Your account")}>
          <Icon name="user" />
          <span class="clipped">{me.value?.name}</span>
        </a>
        <Button kind="quiet" icon="leave" label={t("Log out")} onClick={logOut} />
      </div>
    </header>
  );
}
