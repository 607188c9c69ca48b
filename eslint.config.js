import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig({
  files: ["api/service/console/*.js"],
  extends: [js.configs.recommended],
  languageOptions: { ecmaVersion: 2020, globals: { ...globals.browser, Chart: "readonly" } },
  rules: {
    eqeqeq: "error",
    "no-var": "error",
    "prefer-const": "error",
    "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
  },
});
