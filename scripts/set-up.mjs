// Installs the dependencies and bundles the controller, so that `npm start`, `npm test` and `npm run demo` work on a
// fresh clone.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  execSync('npm ci', { stdio: 'inherit' });
}
execSync('npx tsx scripts/bundle.ts', { stdio: 'inherit' });
