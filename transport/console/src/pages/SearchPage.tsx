import type { Hit } from "../api/openapi";
import { nameOf } from "../api/types";
import { t } from "../i18n";
import { namespaces } from "../state/namespaces";
import { docHref, param, setParams } from "../state/route";
import { isSecret, maskLine } from "../text/secrets";
import { Select } from "../ui/controls";
import { Icon } from "../ui/Icon";
import { PartBadge } from "../ui/KeyName";
import { Await, Empty, PageHead } from "../ui/notices";
import { usePages } from "../ui/usePages";
import { Value } from "../ui/Value";

const mostMatches = 8;

function Marked({ text, wanted }: { text: string; wanted: string }) {
  const parts = text.split(new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu"));
  return <span>{parts.map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part))}</span>;
}

function Found({ hit, wanted }: { hit: Hit; wanted: string }) {
  const others = hit.omitted + Math.max(0, hit.matches.length - mostMatches);
  return (
    <section class="card hit">
      <h2>
        <Icon name="document" />
        <a href={docHref(hit)}>
          <Marked text={nameOf(hit)} wanted={wanted} />
        </a>
      </h2>
      {hit.matches.slice(0, mostMatches).map(({ key, line, value, ...part }, i) => (
        <div key={i} class="match mono">
          {line ? (
            <a href={docHref(hit, "text", { line })}>{t("Line {line}", { line })}</a>
          ) : (
            <a href={docHref(hit, "keys", { filter: key })}>
              <Marked text={key ?? ""} wanted={wanted} /> <PartBadge in={part} />
            </a>
          )}
          {key && isSecret(key, value) ? (
            <Value name={key} value={value} />
          ) : (
            <Marked text={line ? maskLine(value) : value} wanted={wanted} />
          )}
        </div>
      ))}
      {others > 0 && (
        <a class="match" href={docHref(hit, undefined, { filter: wanted })}>
          {t("Show more ({count} left)", { count: others })}
        </a>
      )}
    </section>
  );
}

function Results({ q, namespace }: { q: string; namespace: string }) {
  const { loaded, more } = usePages<Hit>(["search"], "results", { q, namespace });
  return (
    <>
      <Await loaded={loaded}>
        {(hits) =>
          hits.length ? (
            hits.map((hit) => <Found key={nameOf(hit)} hit={hit} wanted={q} />)
          ) : (
            <Empty title={t("Nothing matches.")} />
          )
        }
      </Await>
      {more}
    </>
  );
}

export function SearchPage() {
  const [q, namespace] = [param("q"), param("namespace")];
  const options = (namespaces.data ?? []).map((name): [string, string] => [name, name]);
  return (
    <>
      <PageHead
        title={t("Search")}
        about={q ? t("Names, keys and values that contain “{q}”", { q }) : t("Type in the box above, and press Enter.")}
      >
        <Select
          label={t("Namespace")}
          value={namespace}
          onValue={(chosen) => setParams({ namespace: chosen })}
          options={[["", t("All namespaces")], ...options]}
        />
      </PageHead>
      {q && <Results key={`${namespace}/${q}`} q={q} namespace={namespace} />}
    </>
  );
}
