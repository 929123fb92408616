import { useMemo, useState } from "preact/hooks";
import { listDocuments } from "../../api/documents";
import { hasKeys } from "../../api/types";
import { t } from "../../i18n";
import { namespaces } from "../../state/namespaces";
import { go, href, param, setParams } from "../../state/route";
import { Button, Input, Select, matcher } from "../../ui/controls";
import { mostSuggestions } from "../../ui/DocumentPicker";
import { useLoad } from "../../ui/hooks";
import { Empty, PageHead, Problem } from "../../ui/notices";
import { splitList } from "../access/grants";
import { MergedView } from "./MergedView";
import { profileOf } from "./profiles";

const mostOffers = 8;

function Profiles({ chosen, available }: { chosen: string[]; available: string[] }) {
  const [typed, setTyped] = useState("");
  const choose = (profiles: string[]) => setParams({ profiles: [...new Set(profiles)].join() });
  const matches = matcher(typed);
  const others = available.filter((profile) => !chosen.includes(profile) && matches(profile));
  const add = (profiles: string[]) => {
    choose([...chosen, ...profiles]);
    setTyped("");
  };
  const submit = (event: Event) => {
    event.preventDefault();
    add(splitList(typed));
  };
  return (
    <div class="card profiles">
      <ol class="row" aria-label={t("Profiles")}>
        {chosen.map((profile, i) => (
          <li key={profile} class="chip">
            {i > 0 && (
              <Button
                kind="quiet"
                icon="left"
                label={t("Move {name} earlier", { name: profile })}
                onClick={() => choose(chosen.toSpliced(i, 1).toSpliced(i - 1, 0, profile))}
              />
            )}
            <span>{profile}</span>
            <Button
              kind="quiet"
              icon="close"
              label={t("Remove {name}", { name: profile })}
              onClick={() => choose(chosen.toSpliced(i, 1))}
            />
          </li>
        ))}
      </ol>
      <form class="row" onSubmit={submit}>
        <Input
          value={typed}
          onValue={setTyped}
          list="profiles"
          aria-label={t("Add a profile")}
          placeholder={t("Add a profile, or other~base")}
        />
        <datalist id="profiles">
          {others.slice(0, mostSuggestions).map((profile) => (
            <option key={profile} value={profile} />
          ))}
        </datalist>
        {others.slice(0, mostOffers).map((profile) => (
          <Button key={profile} kind="quiet" icon="plus" onClick={() => add([profile])}>
            {profile}
          </Button>
        ))}
      </form>
    </div>
  );
}

export function PreviewPage({ namespace = "" }: { namespace?: string }) {
  const profiles = splitList(param("profiles"));
  const { data, error, reload } = useLoad(() => (namespace ? listDocuments(namespace) : undefined), []);
  const documents = useMemo(
    () => data?.items.filter(({ format }) => hasKeys(format)).map(({ dataId }) => ({ namespace, dataId })) ?? [],
    [data],
  );
  const available = useMemo(() => [...new Set(documents.map(({ dataId }) => profileOf(dataId)))], [documents]);
  const options = [...new Set([namespace, ...(namespaces.data ?? [])])]
    .sort()
    .map((name): [string, string] => [name, name || t("Choose a namespace")]);
  return (
    <>
      <PageHead
        title={t("Merged preview")}
        about={t("What a program gets when it asks for these profiles. The later one wins.")}
      >
        <Select
          label={t("Namespace")}
          value={namespace}
          onValue={(name) => go(href(["preview", name]))}
          options={options}
        />
      </PageHead>
      <Problem error={error} retry={reload} />
      {namespace && <Profiles chosen={profiles} available={available} />}
      {namespace && profiles.length ? (
        <MergedView key={profiles.join()} namespace={namespace} profiles={profiles} documents={documents} />
      ) : (
        <Empty title={namespace ? t("Add the profiles to merge") : t("Choose a namespace")} />
      )}
    </>
  );
}
