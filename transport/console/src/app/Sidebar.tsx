import { nameOf } from "../api/types";
import { t } from "../i18n";
import { drafts } from "../state/drafts";
import { namespaces } from "../state/namespaces";
import { docHref, href, route } from "../state/route";
import { Badge } from "../ui/controls";
import { Icon } from "../ui/Icon";
import { Clipped } from "../ui/Value";
import { allowedPages } from "./pages";

const mostNamespaces = 40;

export function Sidebar({ onNavigate }: { onNavigate: () => void }) {
  const [page = "docs", namespace] = route.value.path;
  const names = namespaces.data ?? [];
  return (
    <nav class="sidebar" aria-label={t("Menu")} onClick={onNavigate}>
      {allowedPages().map(
        ({ name, menu }) =>
          menu && (
            <a key={name} href={href([name])} aria-current={name === page && "page"}>
              <Icon name={menu.icon} />
              {t(menu.title)} {!!menu.count?.() && <Badge tone="warn">{menu.count()}</Badge>}
            </a>
          ),
      )}
      {drafts.value.length > 0 && <p class="section">{t("Your drafts")}</p>}
      {drafts.value.map(({ doc }) => (
        <a key={nameOf(doc)} class="draft" href={docHref(doc)}>
          <Icon name="pencil" />
          <Clipped text={nameOf(doc)} />
        </a>
      ))}
      {names.length > 0 && <p class="section">{t("Namespaces")}</p>}
      {names.slice(0, mostNamespaces).map((name) => (
        <a key={name} href={href(["docs", name])} aria-current={page === "docs" && name === namespace}>
          <Icon name="folder" />
          <Clipped text={name} />
        </a>
      ))}
      {names.length > mostNamespaces && <a href={href(["docs"])}>{t("All namespaces")}</a>}
    </nav>
  );
}
