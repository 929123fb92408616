import { useEffect, useId, useState } from "preact/hooks";
import { listDocuments } from "../api/documents";
import { t } from "../i18n";
import { namespaces } from "../state/namespaces";
import { Button, Field, Input, matcher } from "./controls";
import { useLoad } from "./hooks";

export const mostSuggestions = 100;

interface PickerProps {
  label: string;
  value: string;
  /** Called when the user enters a name and, unless `onlyOnEnter` is set, as soon as the text names a document. */
  onPick: (name: string) => void;
  onlyOnEnter?: boolean;
}

/** An input for NAMESPACE/DATAID, which suggests first the namespace and then the document. */
export function DocumentPicker({ label, value, onPick, onlyOnEnter }: PickerProps) {
  const [typed, setTyped] = useState(value);
  useEffect(() => setTyped(value), [value]);
  const list = useId();
  const known = namespaces.data ?? [];
  const namespace = known.find((name) => typed.startsWith(`${name}/`));
  const names = useLoad(
    async () =>
      namespace ? (await listDocuments(namespace)).items.map(({ dataId }) => `${namespace}/${dataId}`) : undefined,
    [namespace],
  ).data;
  const matches = matcher(typed);
  const suggestions = (names ?? known.map((name) => `${name}/`))
    .filter((name) => matches(name))
    .slice(0, mostSuggestions);
  useEffect(() => {
    if (!onlyOnEnter && typed !== value && names?.includes(typed)) onPick(typed);
  }, [typed, names]);
  const submit = (event: Event) => {
    event.preventDefault();
    onPick(typed.trim());
  };
  return (
    <form class="picker" onSubmit={submit}>
      <Field label={label}>
        <Input value={typed} onValue={setTyped} list={list} placeholder="shop/prod.yaml" />
      </Field>
      {onlyOnEnter && <Button submit>{t("Open")}</Button>}
      <datalist id={list}>
        {suggestions.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </form>
  );
}
