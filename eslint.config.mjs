import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/', '.cache/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ['portal/**/*.js', 'tests/portal/**'], languageOptions: { globals: globals.browser } },
];
