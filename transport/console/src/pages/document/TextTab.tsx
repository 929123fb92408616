import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { check } from "../../api/documents";
import type { Fault, Format } from "../../api/openapi";
import { dryRun } from "../../api/releases";
import { type Content, type DocId, formats, nameOf } from "../../api/types";
import { t } from "../../i18n";
import { draftOf } from "../../state/drafts";
import { mayHaveSchema } from "../../state/releases";
import { param, route } from "../../state/route";
import { normalizeEndings, restoreEndings } from "../../text/endings";
import { Badge, Select } from "../../ui/controls";
import { useLoad, useDebounced } from "../../ui/hooks";
import { Problem, describeFault } from "../../ui/notices";
import { loadEditor, useEditor } from "../../ui/useEditor";
import type { OpenDocument } from "./useDocument";

// When a link leads straight to this tab, start loading the editor without waiting for the document. If that fails, the
// tab shows the error later.
if (route.peek().path[3] === "text") loadEditor().catch(() => undefined);

/** Returns a text's syntax error. If it has none and a schema may apply, returns the keys that break the schema. */
async function examine(doc: DocId, next: Content, bound: boolean) {
  const { fault, warnings } = await check(doc, next);
  if (fault || !bound) return { faults: fault ? [fault] : [], warnings };
  const violations = (await dryRun({ doc, next })).problem?.violations ?? [];
  const faults = violations.map(({ document, line, key, problem, rule }): Fault => ({
    line: document === nameOf(doc) ? line : undefined,
    detail: `${key} ${problem} (${rule})`.trim(),
  }));
  return { faults, warnings };
}

export function TextTab(opened: OpenDocument) {
  const { doc, live, working, editable, edit } = opened;
  const newest = useRef(opened);
  newest.current = opened;
  // Typing can run ahead of rendering, so the text is read from the draft store and not from props.
  const content = () => draftOf(doc) ?? newest.current.live;

  const { host, editor, ...library } = useEditor(
    { format: working.format, label: nameOf(doc), readOnly: !editable },
    () => normalizeEndings(content().text),
    (edited) => {
      const { text, format } = content();
      const { text: original } = draftOf(doc)?.base ?? newest.current.live;
      // Undoing an edit must restore the original bytes, including the line endings.
      newest.current.edit({
        format,
        text:
          normalizeEndings(original) === edited
            ? original
            : restoreEndings(text.includes("\r") ? text : original, edited),
      });
    },
  );
  useLayoutEffect(() => editor?.setText(normalizeEndings(content().text)), [editor, working, live]);
  const line = Number(param("line"));
  useEffect(() => {
    if (line >= 1 || !live.exists) editor?.goTo(Math.floor(line) || 1);
  }, [editor, line]);

  const settled = useDebounced(working);
  const bound = settled !== live && !!opened.draft && mayHaveSchema(doc);
  const checked = useLoad(() => (editable ? examine(doc, settled, bound) : undefined), [settled, editable, bound]);
  const { faults = [], warnings = [] } = checked.data ?? {};
  useEffect(() => editor?.mark(faults), [editor, checked.data]);

  return (
    <>
      <Problem error={library.error} retry={() => location.reload()} />
      <div class="editor">
        <div class="editor-host" ref={host} />
        <div class="editor-status">
          <div role="status">
            {faults.length
              ? faults.map((fault, i) => (
                  <button key={i} class="fault block" onClick={() => editor?.goTo(fault.line ?? 1)}>
                    {describeFault(fault)}
                  </button>
                ))
              : checked.data &&
                (warnings.length ? (
                  <span class="warning">{warnings.join("; ")}</span>
                ) : (
                  <Badge tone="good">{t("valid")}</Badge>
                ))}
          </div>
          {working.text.includes("\r\n") && <span class="muted">CRLF</span>}
          {editable && (
            <Select
              label={t("Format")}
              value={working.format}
              onValue={(format) => edit({ text: working.text, format })}
              options={formats.filter((name) => name !== "binary").map((name): [Format, string] => [name, name])}
            />
          )}
        </div>
      </div>
      <Problem error={checked.error} retry={checked.reload} />
    </>
  );
}
