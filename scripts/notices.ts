// The two programs hold other projects' code, whose licences must travel with them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const { metafile } = buildSync({
  entryPoints: ['src/controller/main.ts', 'src/cli/main.ts'],
  bundle: true,
  platform: 'node',
  alias: { 'whatwg-url': 'node:url' },
  outdir: 'assets',
  metafile: true,
  write: false,
});

function noticeOf(folder: string): string {
  const read = (file: string) => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .sort()
    .map(read);
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled`);
  const by = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version} (${license ?? 'see below'})${by}`, ...texts].join('\n\n');
}

const folders = new Set(
  Object.keys(metafile.inputs).flatMap((input) => input.match(/^[^:]*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const notices = [...new Set([...folders].map(noticeOf))].sort();
const heading = 'cli.js and controller.js.br hold code from these packages.';
writeFileSync('assets/NOTICES.txt', `${[heading, ...notices].join(`\n\n${'-'.repeat(80)}\n`)}\n`);
