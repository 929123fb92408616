import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, call, read, textOf } from "../../api/client";
import { t } from "../../i18n";
import { schemas } from "../../state/releases";
import { login } from "../../state/session";
import { readStored, writeStored } from "../../state/storage";
import { normalizeEndings } from "../../text/endings";
import { Button } from "../../ui/controls";
import { confirm } from "../../ui/dialogs";
import { useAction, useLoad } from "../../ui/hooks";
import { Await, Empty, Loading, Problem } from "../../ui/notices";
import { toast } from "../../ui/toasts";
import { useEditor } from "../../ui/useEditor";

interface Target {
  kind: "document" | "view";
  /** As the list of schemas spells it. */
  name: string;
  path: string[];
  editable: boolean;
}

const skeleton = '{\n  "type": "object",\n  "required": [],\n  "properties": {}\n}\n';

interface FormProps extends Target {
  saved?: string;
  unsaved?: string;
  onUnsaved: (text?: string) => void;
  onChanged: () => void;
}

function SchemaForm({ name, path, editable, saved, unsaved, onUnsaved, onChanged }: FormProps) {
  const text = unsaved ?? saved ?? "";
  const newest = useRef(saved);
  newest.current = saved;
  const { host, editor, ...library } = useEditor(
    { format: "json", label: t("Schema"), readOnly: !editable },
    () => text,
    (edited) => onUnsaved(edited === newest.current ? undefined : edited),
  );
  // Typing can be ahead of rendering, so only a text that is not being edited is put into the editor.
  useEffect(() => (unsaved === undefined ? editor?.setText(text) : undefined), [editor, text, unsaved]);
  const { busy, error, run } = useAction();
  useEffect(() => editor?.mark(error instanceof ApiError && !error.refusal.violations ? [error.refusal] : []), [editor, error]);
  const save = async () => {
    await call("PUT", path, { text });
    toast(t("Saved"));
    onChanged();
  };
  const remove = async () => {
    const question = { title: t("Remove the schema of {name}?", { name }), text: t("Changes will no longer be checked against it.") };
    if (await confirm({ ...question, action: t("Remove"), run: () => call("DELETE", path) })) onChanged();
  };
  return (
    <>
      <div class="toolbar">
        <p class="muted grow">{t("A JSON Schema. Any change that would break it is refused.")}</p>
        {editable && saved !== undefined && <Button icon="trash" label={t("Remove the schema")} onClick={remove} />}
        {editable && unsaved !== undefined && <Button onClick={() => run(() => onUnsaved())}>{t("Discard")}</Button>}
        {editable && (
          <Button kind="primary" disabled={busy || unsaved === undefined} onClick={() => run(save)}>
            {t("Save the schema")}
          </Button>
        )}
      </div>
      <Problem error={library.error ?? error} headlines={{ schema_violation: "Today's content fails this schema, so it was not saved." }} />
      <div class="editor">
        <div class="editor-host" ref={host} />
      </div>
    </>
  );
}

/** Shows and changes the schema of a document or a merged view. An unsaved text waits in the browser. */
export function SchemaEditor(target: Target) {
  const { kind, name, path, editable } = target;
  const version = schemas.data?.find((schema) => schema[kind] === name)?.version;
  const loaded = useLoad(async () => ({ saved: version ? normalizeEndings(await textOf(await read(path))) : undefined }), [version]);
  const key = `schema ${login.get()?.name} ${kind} ${name}`;
  const [unsaved, setUnsaved] = useState(editable ? readStored<string>(key) : undefined);
  const keep = (text?: string) => {
    writeStored(key, text);
    setUnsaved(text);
  };
  useEffect(() => {
    if (loaded.data?.saved === unsaved) keep();
  }, [loaded.data]);
  if (!schemas.data) return <Await loaded={schemas}>{() => null}</Await>;
  if (version && loaded.data && loaded.data.saved === undefined && unsaved === undefined) return <Loading />;
  return (
    <Await loaded={loaded}>
      {({ saved }) =>
        (saved ?? unsaved) === undefined ? (
          <Empty title={t("There is no schema")}>
            <p>
              {kind === "view"
                ? t("A JSON Schema here checks the merged result whenever one of these profiles changes.")
                : t("With a JSON Schema, a change that would break it is refused before any client sees it.")}
            </p>
            {editable && <Button onClick={() => keep(skeleton)}>{t("Add a schema")}</Button>}
          </Empty>
        ) : (
          <SchemaForm {...target} saved={saved} unsaved={unsaved} onUnsaved={keep} onChanged={schemas.reload} />
        )
      }
    </Await>
  );
}
