const rules = ["eqeqeq", "no-constant-condition", "no-shadow", "no-undef", "no-unreachable", "no-unused-vars", "no-var", "prefer-const"];
const globals = ["AbortSignal", "URLSearchParams", "console", "fetch", "setTimeout"];

export default [
  {
    rules: Object.fromEntries(rules.map((name) => [name, "error"])),
    languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) },
  },
];
