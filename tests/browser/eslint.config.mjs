import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // These are joined into one script. tsc sees them together, and checks their shared names.
    files: ["src/output/page/*.js", "bindings/web/*/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  { files: ["**/*.{mjs,cjs}"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
