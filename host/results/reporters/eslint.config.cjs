"use strict";
const js = require("@eslint/js");

const globals = { __dirname: "readonly", __filename: "readonly", console: "readonly", process: "readonly" };

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals }, rules: { eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" } },
];
