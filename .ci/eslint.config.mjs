// ESLint's recommended rules. The operators' page runs in a browser, and all else in Node.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["gateway/ui/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["gateway/ui/**"], languageOptions: { globals: globals.node } },
];
