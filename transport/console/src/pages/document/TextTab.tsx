import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { check } from "../../api/documents";
import { type Content, type Format, formats, nameOf } from "../../api/types";
import type { Editor } from "../../editor/codemirror";
import { language, t } from "../../i18n";
import { editorPhrases } from "../../i18n/editor";
import { draftOf } from "../../state/drafts";
import { param, route } from "../../state/route";
import { normalizeEndings, restoreEndings } from "../../text/endings";
import { Badge, Select } from "../../ui/controls";
import { useLoad } from "../../ui/hooks";
import { Problem, describeFault } from "../../ui/notices";
import type { OpenDocument } from "./useDocument";

const typingPause = 300;

const loadEditor = () => import("../../editor/codemirror");
// A link straight to this tab need not wait for the document before it fetches the editor. The tab shows a failure.
if (route.peek().path[3] === "text") loadEditor().catch(() => undefined);

function useSettled(content: Content) {
  const [settled, setSettled] = useState(content);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(content), typingPause);
    return () => clearTimeout(timer);
  }, [content]);
  return settled;
}

export function TextTab(opened: OpenDocument) {
  const { doc, live, working, editable, edit } = opened;
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Editor>();
  const newest = useRef(opened);
  newest.current = opened;
  // Typing can be ahead of rendering, so both directions go by the store.
  const content = () => draftOf(doc) ?? newest.current.live;

  const library = useLoad(loadEditor, []);
  useLayoutEffect(() => {
    if (!library.data || !host.current) return;
    const created = library.data.createEditor(host.current, normalizeEndings(content().text), (edited) => {
      const { text, format } = content();
      const { text: original } = draftOf(doc)?.base ?? newest.current.live;
      // An edit that is undone gives back the very bytes, whatever the endings.
      newest.current.edit({
        format,
        text: normalizeEndings(original) === edited ? original : restoreEndings(text.includes("\r") ? text : original, edited),
      });
    });
    setEditor(created);
    return created.destroy;
  }, [library.data]);
  useLayoutEffect(() => editor?.setText(normalizeEndings(content().text)), [editor, working, live]);
  useLayoutEffect(() => {
    void editor?.configure({
      format: working.format,
      label: nameOf(doc),
      readOnly: !editable,
      phrases: language() === "en" ? {} : editorPhrases,
    });
  }, [editor, working.format, editable, language()]);
  const line = Number(param("line"));
  useEffect(() => {
    if (line >= 1 || !live.exists) editor?.goTo(Math.floor(line) || 1);
  }, [editor, line]);

  const settled = useSettled(working);
  const checked = useLoad(() => (editable ? check(doc, settled) : undefined), [settled, editable]);
  const { fault, warnings = [] } = checked.data ?? {};
  useEffect(() => editor?.mark(fault), [editor, fault]);

  return (
    <>
      <Problem error={library.error} retry={() => location.reload()} />
      <div class="editor">
        <div class="editor-host" ref={host} />
        <div class="editor-status">
          <div role="status">
            {fault ? (
              <button class="fault" onClick={() => editor?.goTo(fault.line ?? 1)}>
                {describeFault(fault)}
              </button>
            ) : (
              checked.data &&
              (warnings.length ? <span class="warning">{warnings.join("; ")}</span> : <Badge tone="good">{t("valid")}</Badge>)
            )}
          </div>
          {working.text.includes("\r\n") && <span class="muted">CRLF</span>}
          {editable && (
            <Select
              label={t("Format")}
              value={working.format}
              onValue={(format) => edit({ text: working.text, format })}
              options={formats.map((name): [Format, string] => [name, name])}
            />
          )}
        </div>
      </div>
      <Problem error={checked.error} retry={checked.reload} />
    </>
  );
}
