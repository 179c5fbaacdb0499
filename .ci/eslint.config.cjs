const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["internal/recorder/js/*.js"], languageOptions: { sourceType: "script" } },
  { files: ["internal/recorder/js/browser.js"], languageOptions: { globals: globals.browser } },
];
