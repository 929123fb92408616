import { StreamLanguage, type StreamParser } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import type { Format } from "../api/openapi";

// These languages only highlight syntax. The server decides whether a text is valid.

const properties: StreamParser<{ inValue: boolean; continued: boolean }> = {
  languageData: { commentTokens: { line: "#" } },
  startState: () => ({ inValue: false, continued: false }),
  blankLine: (state) => (state.continued = false),
  token(stream, state) {
    if (stream.sol()) state.inValue = state.continued;
    state.continued = false;
    if (stream.eatSpace()) return null;
    if (state.inValue) {
      if (stream.match(/^[=:]/)) return "punctuation";
      state.continued = /(^|[^\\])(\\\\)*\\$/.test(stream.string);
      stream.skipToEnd();
      return "string";
    }
    if (stream.match(/^[#!].*/)) return "comment";
    state.inValue = true;
    if (stream.match(/^(\\.|[^\s=:\\])+/)) return "propertyName";
    stream.next();
    return "punctuation";
  },
};

const hocon: StreamParser<{ inBlock: boolean }> = {
  languageData: { commentTokens: { line: "#" } },
  startState: () => ({ inBlock: false }),
  token(stream, state) {
    if (state.inBlock || stream.match('"""')) {
      state.inBlock = !stream.match(/^.*?"{3,}/);
      if (state.inBlock) stream.skipToEnd();
      return "string";
    }
    if (stream.eatSpace()) return null;
    if (stream.match(/^(#|\/\/).*/)) return "comment";
    if (stream.match(/^\$\{[^}]*\}?/)) return "meta";
    if (stream.match(/^("(\\.|[^"\\])*"?|[^\s"$#{}[\]:=,+]+)/)) {
      if (stream.match(/^\s*([:={]|\+=)/, false)) return "propertyName";
      return /^(true|false|null|-?\d[\d.eE-]*)$/.test(stream.current()) ? "number" : "string";
    }
    stream.next();
    return "punctuation";
  },
};

export const languages: Record<Format, () => Extension | Promise<Extension>> = {
  yaml: async () => (await import("@codemirror/lang-yaml")).yaml(),
  json: async () => (await import("@codemirror/lang-json")).json(),
  toml: async () => StreamLanguage.define((await import("@codemirror/legacy-modes/mode/toml")).toml),
  properties: () => StreamLanguage.define(properties),
  hocon: () => StreamLanguage.define(hocon),
  dotenv: () => StreamLanguage.define(properties),
  text: () => [],
  binary: () => [],
};
