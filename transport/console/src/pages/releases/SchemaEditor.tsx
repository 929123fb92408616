import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, call, failedWith, read, textOf } from "../../api/client";
import type { Applied } from "../../api/openapi";
import { t } from "../../i18n";
import { schemas } from "../../state/releases";
import { login } from "../../state/session";
import { readStored, writeStored } from "../../state/storage";
import { normalizeEndings } from "../../text/endings";
import { Changes } from "../../ui/Changes";
import { Button } from "../../ui/controls";
import { confirm } from "../../ui/dialogs";
import { useAction, useLoad } from "../../ui/hooks";
import { Await, Empty, Notice, Problem } from "../../ui/notices";
import { toast } from "../../ui/toasts";
import { useEditor } from "../../ui/useEditor";

interface Target {
  kind: "document" | "view";
  /** The name of the document or view, as the list of schemas spells it. */
  name: string;
  path: string[];
  editable: boolean;
}

const skeleton = '{\n  "type": "object",\n  "required": [],\n  "properties": {}\n}\n';

/** What the server holds. */
interface Saved {
  text?: string;
  etag: string;
}

const absent = (): Saved => ({ etag: '"0"' });

/** An edit, with the ETag of the schema that it began from. */
interface Unsaved {
  text: string;
  base: string;
}

async function readSchema(path: string[]): Promise<Saved> {
  try {
    const response = await read(path);
    // A proxy that compresses may turn the ETag into a weak one.
    return {
      text: normalizeEndings(await textOf(response)),
      etag: (response.headers.get("ETag") ?? "").replace("W/", ""),
    };
  } catch (error) {
    if (failedWith(error, "not_found")) return absent();
    throw error;
  }
}

const headlines = {
  schema_violation: "Today's content fails this schema, so it was not saved.",
  version_mismatch: "Someone else has changed the schema, so nothing was done.",
} as const;

interface FormProps extends Target {
  saved: Saved;
  unsaved?: Unsaved;
  onUnsaved: (unsaved?: Unsaved) => void;
  onWritten: (saved: Saved) => void;
}

function SchemaForm({ name, path, editable, saved, unsaved, onUnsaved, onWritten }: FormProps) {
  const text = unsaved?.text ?? saved.text ?? "";
  const base = unsaved?.base ?? saved.etag;
  const overtaken = base !== saved.etag && text !== saved.text;
  const newest = useRef({ saved, base });
  newest.current = { saved, base };
  const { host, editor, ...library } = useEditor(
    { format: "json", label: t("Schema"), readOnly: !editable },
    () => text,
    (edited) =>
      onUnsaved(edited === newest.current.saved.text ? undefined : { text: edited, base: newest.current.base }),
  );
  // Typing can be ahead of rendering, so only a text that is not being edited is put into the editor.
  useEffect(() => (unsaved === undefined ? editor?.setText(text) : undefined), [editor, text, unsaved]);
  const { busy, error, run } = useAction();
  const conflict = failedWith(error, "version_mismatch");
  useEffect(
    () => editor?.mark(error instanceof ApiError && !error.refusal.violations && !conflict ? [error.refusal] : []),
    [editor, error],
  );
  // After a refusal too, the schema is read again: it may have changed.
  const write = (method: string, text?: string) =>
    call<Applied>(method, path, { text, headers: { "If-Match": saved.etag } }).finally(schemas.reload);
  const save = async () => {
    const { version } = await write("PUT", text);
    onWritten({ text, etag: `"${version}"` });
    toast(t("Saved"));
  };
  const remove = async () => {
    const question = {
      title: t("Remove the schema of {name}?", { name }),
      text: t("Changes will no longer be checked against it."),
    };
    if (await confirm({ ...question, action: t("Remove") })) run(() => write("DELETE").then(() => onWritten(absent())));
  };
  return (
    <>
      <div class="toolbar">
        <p class="muted grow">{t("A JSON Schema. Any change that would break it is refused.")}</p>
        {editable && saved.text !== undefined && (
          <Button icon="trash" label={t("Remove the schema")} onClick={remove} />
        )}
        {editable && unsaved && <Button onClick={() => run(() => onUnsaved())}>{t("Discard")}</Button>}
        {editable && (
          <Button kind="primary" disabled={busy || !unsaved || overtaken} onClick={() => run(save)}>
            {t("Save the schema")}
          </Button>
        )}
      </div>
      <Problem error={library.error ?? (conflict && overtaken ? undefined : error)} headlines={headlines} />
      {overtaken && (
        <section class="part short stack">
          <Notice
            tone="warn"
            actions={
              <Button disabled={busy} onClick={() => run(save)}>
                {t("Replace theirs with mine")}
              </Button>
            }
          >
            {saved.text === undefined
              ? t("Someone else has removed the schema. Your text is kept below, and is not saved.")
              : t("Someone else has changed the schema. Your text is kept below, and is not saved.")}
          </Notice>
          {saved.text !== undefined && <Changes before={saved.text} after={text} labels={[t("Theirs"), t("Yours")]} />}
        </section>
      )}
      <div class="editor">
        <div class="editor-host" ref={host} />
      </div>
    </>
  );
}

/** Shows and changes the schema of a document or a merged view. Unsaved text is kept in the browser's storage. */
export function SchemaEditor(target: Target) {
  const { kind, name, path, editable } = target;
  const listed = schemas.data?.some((schema) => schema[kind] === name);
  const loaded = useLoad(
    () => (listed === undefined ? undefined : listed ? readSchema(path) : Promise.resolve(absent())),
    [schemas.data],
  );
  // The page shows what it has written until the schema has been read again.
  const [written, setWritten] = useState<{ saved: Saved; over?: Saved }>();
  const saved = written && written.over === loaded.data ? written.saved : loaded.data;
  const key = `schema ${login.get()?.name} ${kind} ${name}`;
  const [unsaved, setUnsaved] = useState(editable ? readStored<Unsaved>(key) : undefined);
  const typed = useRef(unsaved);
  const keep = (next?: Unsaved) => {
    writeStored(key, next);
    setUnsaved((typed.current = next));
  };
  const noteWritten = (next: Saved) => {
    setWritten({ saved: next, over: loaded.data });
    keep(typed.current && typed.current.text !== next.text ? { ...typed.current, base: next.etag } : undefined);
  };
  useEffect(() => {
    if (saved && saved.text === typed.current?.text) keep();
  }, [saved]);
  if (!schemas.data) return <Await loaded={schemas}>{() => null}</Await>;
  return (
    <Await loaded={{ ...loaded, data: saved }}>
      {(saved) =>
        saved.text === undefined && !unsaved ? (
          <Empty title={t("There is no schema")}>
            <p>
              {kind === "view"
                ? t("A JSON Schema here checks the merged result whenever one of these profiles changes.")
                : t("With a JSON Schema, a change that would break it is refused before any client sees it.")}
            </p>
            {editable && (
              <Button onClick={() => keep({ text: skeleton, base: saved.etag })}>{t("Add a schema")}</Button>
            )}
          </Empty>
        ) : (
          <SchemaForm {...target} saved={saved} unsaved={unsaved} onUnsaved={keep} onWritten={noteWritten} />
        )
      }
    </Await>
  );
}
