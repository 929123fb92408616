import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { Fault, Format } from "../api/openapi";
import { sharedEnds } from "../text/diff";
import { languages } from "./languages";
import { look } from "./look";

const fromOutside = Annotation.define<true>();

function replaceSelection(view: EditorView, text: string) {
  if (view.state.readOnly || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(text), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

/**
 * Replaces the selection before the browser can. When Chromium types over highlighted text, it keeps the colour in an
 * inline style, which the Content-Security-Policy refuses.
 */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput: ({ inputType, data }, view) =>
    inputType === "insertText" && !view.compositionStarted && !!data && replaceSelection(view, data),
  compositionstart: (_, view) => void replaceSelection(view, ""),
});

export interface Settings {
  format: Format;
  label: string;
  readOnly: boolean;
  phrases: Record<string, string>;
}

/** Creates an editor. Every text that it takes or gives has \n as its only line ending. */
export function createEditor(host: HTMLElement, text: string, onEdit: (text: string) => void) {
  // In a shadow root CodeMirror adopts its style sheets, which needs no exception from the Content-Security-Policy.
  const root = host.attachShadow({ mode: "open" });
  const settings = new Compartment();
  const language = new Compartment();
  let wanted: Format | undefined;
  const view = new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      lintGutter(),
      lineNumbers(),
      highlightActiveLine(),
      highlightSpecialChars({ addSpecialChars: /[\u00a0\u3000]/ }),
      history(),
      indentOnInput(),
      bracketMatching(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      typeOverSelection,
      look,
      settings.of([]),
      language.of([]),
      EditorView.updateListener.of((update) => {
        if (update.transactions.some((change) => change.docChanged && !change.annotation(fromOutside)))
          onEdit(update.state.doc.toString());
      }),
    ],
  });
  const lineAt = (number: number) => view.state.doc.line(Math.max(1, Math.min(number, view.state.doc.lines)));
  return {
    destroy: () => view.destroy(),

    async configure({ format, label, readOnly, phrases }: Settings) {
      const attributes = EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
      view.dispatch({
        effects: settings.reconfigure([EditorState.readOnly.of(readOnly), EditorState.phrases.of(phrases), attributes]),
      });
      wanted = format;
      const loaded = await languages[format]();
      if (wanted === format) view.dispatch({ effects: language.reconfigure(loaded) });
    },

    /**
     * Replaces only the part that differs, so that the cursor and the scroll position stay. The change is kept out of
     * the undo history, because it is not this user's.
     */
    setText(next: string) {
      const shown = view.state.doc.toString();
      if (shown === next) return;
      const [head, tail] = sharedEnds(shown, next);
      view.dispatch({
        changes: { from: head, to: shown.length - tail, insert: next.slice(head, next.length - tail) },
        annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
      });
    },

    mark(faults: Fault[]) {
      const marks = faults.flatMap(({ line, detail }): Diagnostic[] =>
        line ? [{ from: lineAt(line).from, to: lineAt(line).to, severity: "error", message: detail }] : [],
      );
      view.dispatch(setDiagnostics(view.state, marks));
    },

    goTo(line: number) {
      const { from } = lineAt(line);
      view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
      view.focus();
    },
  };
}

export type Editor = ReturnType<typeof createEditor>;
