import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Editor, Settings } from "../editor/codemirror";
import { language } from "../i18n";
import { editorPhrases } from "../i18n/editor";
import { useLoad } from "./hooks";

export const loadEditor = () => import("../editor/codemirror");

/**
 * Loads the editor's code, and mounts it in the element whose ref is `host`. The editor keeps the `text` and `onEdit`
 * that it was created with.
 */
export function useEditor(
  { format, label, readOnly }: Omit<Settings, "phrases">,
  text: () => string,
  onEdit: (text: string) => void,
) {
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Editor>();
  const library = useLoad(loadEditor, []);
  useLayoutEffect(() => {
    if (!library.data || !host.current) return;
    const created = library.data.createEditor(host.current, text(), onEdit);
    setEditor(created);
    return created.destroy;
  }, [library.data]);
  useLayoutEffect(() => {
    void editor?.configure({ format, label, readOnly, phrases: language() === "en" ? {} : editorPhrases });
  }, [editor, format, readOnly, language()]);
  return { host, editor, error: library.error };
}
