import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

// The colours are those of theme.css, whose variables reach into the shadow root.
export const look = [
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.propertyName, tags.definition(tags.propertyName)], color: "var(--syntax-key)" },
      { tag: [tags.string, tags.content], color: "var(--syntax-string)" },
      { tag: [tags.number, tags.bool, tags.null, tags.atom], color: "var(--syntax-literal)" },
      { tag: [tags.meta, tags.labelName, tags.typeName, tags.keyword], color: "var(--syntax-meta)" },
      { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
      { tag: tags.punctuation, color: "var(--muted)" },
    ]),
  ),
  EditorView.theme({
    "&": { height: "100%", fontSize: "13px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
    ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
    ".cm-line": { paddingLeft: "14px" },
    ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
    "&.cm-focused .cm-activeLine": { background: "color-mix(in srgb, var(--text) 4%, transparent)" },
    ".cm-activeLine": { background: "none" },
    ".cm-specialChar": { color: "var(--bad)" },
    ".cm-panels, .cm-tooltip": { background: "var(--sunken)", color: "var(--text)", borderColor: "var(--line)" },
    ".cm-textfield, .cm-button": {
      background: "var(--surface)",
      color: "var(--text)",
      border: "1px solid var(--line-strong)",
      borderRadius: "4px",
      fontSize: "12px",
    },
    ".cm-panel.cm-search [name=close]": { color: "var(--text)" },
    ".cm-searchMatch": { background: "var(--warn-soft)", outline: "1px solid var(--warn)" },
    ".cm-line:has(.cm-lintRange-error, .cm-lintPoint-error)": { background: "var(--bad-soft) !important" },
  }),
];
