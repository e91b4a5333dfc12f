import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import tseslint from 'typescript-eslint';

/** Imports point one way: each folder of `lib` may use only the folders listed for it. */
const BASE = ['support', 'config', 'store'];
const LAYERS = {
  support: [],
  cache: [],
  config: ['support', 'metrics/catalogue'],
  store: ['support'],
  auth: BASE,
  redis: BASE,
  jobs: BASE,
  notify: [...BASE, 'auth'],
  targets: [...BASE, 'auth', 'redis'],
  metrics: [...BASE, 'redis'],
  alerts: [...BASE, 'auth', 'metrics', 'notify'],
  keyspace: [...BASE, 'auth', 'redis', 'metrics', 'jobs'],
  feeds: [...BASE, 'auth', 'redis', 'metrics', 'jobs', 'keyspace'],
  advisor: [...BASE, 'auth', 'redis', 'metrics', 'jobs', 'keyspace', 'feeds'],
  demo: [...BASE, 'redis', 'cache'],
};

const layerRules = Object.entries(LAYERS).map(([folder, allowed]) => ({
  files: [`lib/${folder}/**/*.ts`],
  ignores: ['**/*.test.ts'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^@/(?!lib/(${[folder, ...allowed].join('|')})(/|$))`,
            message: `lib/${folder} may import only from: ${allowed.join(', ') || 'itself'}.`,
          },
          {
            regex: '^\\.\\./',
            message: 'Reach another folder through @/, so that the layers can be checked.',
          },
        ],
      },
    ],
  },
}));

export default tseslint.config(
  { ignores: ['.next', 'dist', 'next-env.d.ts', 'test-results', 'playwright-report'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      // tsc checks names, in the JavaScript files too.
      'no-undef': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{app,components}/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': reactHooks },
    rules: { 'react-hooks/rules-of-hooks': 'error', 'react-hooks/exhaustive-deps': 'error' },
  },
  {
    files: ['components/**/*.{ts,tsx}'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^(@/lib/(runtime|store|redis|cli|http)/|node:)',
              allowTypeImports: true,
              message: 'Components take only types and pure helpers from lib.',
            },
          ],
        },
      ],
    },
  },
  ...layerRules,
  { files: ['**/*.test.ts', 'e2e/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
