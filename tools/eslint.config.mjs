// For tools/lint-pages.
import js from "@eslint/js";

const MARKUP = "/^(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|createContextualFragment|srcdoc|write|writeln)$/";

export default [
  js.configs.recommended,
  // TypeScript knows the names that other files and the browser define.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-var": "error", "no-eval": "error" } },
  {
    files: ["profiles/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-syntax": ["error", { selector: `Identifier[name=${MARKUP}]`, message: "Text must stay text: use el()." }],
    },
  },
];
