import { listDeletedNamespaces } from "../api/documents";
import { formatCount, t } from "../i18n";
import { createDocument, uploadDocuments } from "../publish/actions";
import { namespaces } from "../state/namespaces";
import { deletedHref, href, useFilter } from "../state/route";
import { maySomewhere } from "../state/session";
import { Button, Code, Filter, matcher } from "../ui/controls";
import { Upload } from "../ui/files";
import { useLoad } from "../ui/hooks";
import { Icon, type IconName } from "../ui/Icon";
import { Empty, Loading, PageHead, Problem } from "../ui/notices";
import { Clipped } from "../ui/Value";
import { serverUrl } from "./preview/snippets";

const mostCards = 300;

export function AddDocuments({ namespace }: { namespace?: string }) {
  if (!maySomewhere("editor", namespace)) return null;
  return (
    <>
      <Upload multiple onFiles={(files) => void uploadDocuments(files, namespace)} />
      <Button kind="primary" icon="plus" onClick={() => createDocument(namespace)}>
        {t("New document")}
      </Button>
    </>
  );
}

function Welcome() {
  if (!maySomewhere("editor")) {
    return (
      <Empty title={t("There is nothing here that you may read")}>
        <p>{t("Ask an administrator for a role on a namespace.")}</p>
      </Empty>
    );
  }
  return (
    <section class="card welcome stack">
      <h2>{t("Publish your first document")}</h2>
      <ol>
        <li>
          <strong>{t("Create a document, or drop a file on this page.")}</strong>
          <p>{t("YAML, properties, JSON, TOML and HOCON are kept exactly as you wrote them, with history.")}</p>
          <Button onClick={() => createDocument()}>{t("Create a document")}</Button>
        </li>
        <li>
          <strong>{t("Give your program a token.")}</strong>
          <p>{t("An administrator creates one under Access, with the role reader on the namespace.")}</p>
        </li>
        <li>
          <strong>{t("Read it.")}</strong>
          <p>{t("Merged preview has the lines to copy for Go, Spring, duic and Seata.")}</p>
          <Code
            label="curl"
            text={`curl -H "Authorization: Bearer $KEELSON_TOKEN" \\\n  ${serverUrl}/v1/config/shop/prod`}
          />
        </li>
      </ol>
    </section>
  );
}

function Cards({ names, icon, hrefOf }: { names: string[]; icon: IconName; hrefOf: (name: string) => string }) {
  return (
    <>
      <div class="namespaces">
        {names.slice(0, mostCards).map((name) => (
          <a key={name} class="card" href={hrefOf(name)}>
            <Icon name={icon} />
            <Clipped text={name} />
          </a>
        ))}
      </div>
      {names.length > mostCards && (
        <p class="none">{t("Filter to see the other {count}.", { count: formatCount(names.length - mostCards) })}</p>
      )}
    </>
  );
}

export function HomePage() {
  const { data: names, error } = namespaces;
  const emptied = useLoad(async () => {
    const inUse = new Set(names);
    return names && (await listDeletedNamespaces()).filter((name) => !inUse.has(name));
  }, [names]);
  const [filter, setFilter] = useFilter();
  const matches = matcher(filter);
  const matching = (all: string[] = []) => all.filter((name) => matches(name));
  const [found, foundEmptied] = [matching(names), matching(emptied.data)];
  return (
    <>
      <PageHead
        title={t("Documents")}
        about={!!names?.length && t("Namespaces: {count}", { count: formatCount(names.length) })}
      >
        <AddDocuments />
      </PageHead>
      <Problem error={error ?? emptied.error} retry={namespaces.reload} />
      {!names && !error && <Loading />}
      {names?.length === 0 && <Welcome />}
      {!!(names?.length || emptied.data?.length) && (
        <>
          <div class="toolbar">
            <Filter label={t("Filter namespaces")} value={filter} onValue={setFilter} />
          </div>
          {found.length > 0 && <Cards names={found} icon="folder" hrefOf={(name) => href(["docs", name])} />}
          {foundEmptied.length > 0 && (
            <section class="stack emptied">
              <h2>{t("Namespaces with only deleted documents")}</h2>
              <Cards names={foundEmptied} icon="trash" hrefOf={deletedHref} />
            </section>
          )}
          {found.length + foundEmptied.length === 0 && <p class="none">{t("Nothing matches.")}</p>}
        </>
      )}
    </>
  );
}
