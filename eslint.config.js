import js from "@eslint/js";

export default [
  { ignores: ["build*/", "out/"] },
  js.configs.recommended,
  // tsc finds undefined names, and knows the browser's and Node's own.
  { rules: { "no-undef": "off", eqeqeq: "error", "max-len": ["error", 100] } },
];
