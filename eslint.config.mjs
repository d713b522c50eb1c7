import js from '@eslint/js';
import imports, { createNodeResolver } from 'eslint-plugin-import-x';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Imports run one way. Each folder of src/ is listed with all that it may import from the others. */
const ALLOWED = {
  core: [],
  analysis: ['core'],
  release: ['core', 'analysis'],
  routers: ['core', 'analysis', 'release'],
  kube: ['core', 'analysis', 'release'],
  rules: ['core', 'analysis', 'release', 'routers'],
  trace: ['core', 'analysis', 'release', 'routers'],
  compiler: ['core', 'analysis', 'release', 'routers', 'rules'],
  constructs: ['core', 'analysis', 'release', 'routers', 'rules', 'trace', 'compiler'],
  controller: ['core', 'analysis', 'release', 'routers/runtime.ts', 'kube'],
  // The command line uses the constructs as an app does, through the library's index.
  cli: ['core', 'analysis', 'release', 'routers', 'kube', 'rules', 'trace', 'compiler', 'index.ts'],
};

const zones = Object.entries(ALLOWED).map(([folder, others]) => ({
  target: `src/${folder}`,
  from: 'src',
  except: [folder, ...others],
}));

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
  {
    files: ['src/**'],
    plugins: { imports },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts'] })],
    },
    rules: {
      // Prettier leaves comments and strings as long as they are.
      'max-len': ['error', 120],
      'imports/no-cycle': ['error', { ignoreExternal: true }],
      'imports/no-restricted-paths': ['error', { zones }],
    },
  },
  {
    files: ['src/{core,analysis,release}/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '^(?!\\.|node:(crypto|net)$|re2js$)', message: '`decide()` and what it uses do no I/O.' },
          ],
        },
      ],
    },
  },
);
