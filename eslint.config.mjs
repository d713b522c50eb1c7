import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Imports run one way. Each folder of src/ is listed with the folders that it must not import. */
const FORBIDDEN = {
  constructs: ['controller', 'cli'],
  compiler: ['constructs', 'trace', 'controller', 'cli'],
  trace: ['constructs', 'compiler', 'controller', 'cli'],
  rules: ['constructs', 'compiler', 'trace', 'controller', 'cli'],
  release: ['constructs', 'compiler', 'trace', 'rules', 'controller', 'cli'],
  analysis: ['constructs', 'compiler', 'trace', 'rules', 'release', 'controller', 'cli'],
  core: ['constructs', 'compiler', 'trace', 'rules', 'release', 'analysis', 'controller', 'cli'],
  controller: ['constructs', 'compiler', 'trace', 'rules', 'cli'],
  // It uses the library as an app does, and of the controller only what reads and writes a cluster.
  cli: ['constructs', 'controller/(main|controller|reconciler|notify|outbound|metrics)'],
};

/** What a folder may not import besides. `decide()` does no I/O. */
const PACKAGES = [{ regex: '^(?!\\.|node:crypto$)' }];
const IMPURE = { release: PACKAGES, analysis: PACKAGES, core: PACKAGES };

export default ts.config(
  { ignores: ['lib/', 'dist/', 'assets/', 'imports/', 'examples/*/dist/'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.jest } },
    rules: {
      eqeqeq: 'error',
      curly: ['error', 'multi-line'],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: ['**/*.js'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  Object.entries(FORBIDDEN).map(([folder, others]) => ({
    files: [`src/${folder}/**`],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: `^(\\.\\./)+(${others.join('|')})(/|$)` }, ...(IMPURE[folder] ?? [])] },
      ],
    },
  })),
);
