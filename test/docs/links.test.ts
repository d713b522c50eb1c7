import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { PAGES, proseOf, ROOT } from './pages';

const linksIn = (page: string) =>
  [
    ...proseOf(page)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\(([^)\s]+)\)/g),
  ]
    .map(([, link]) => link)
    .filter((link) => !/^[a-z]+:/.test(link));

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function resolves(page: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? posix.join(posix.dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test('every relative link leads to a file, and every anchor to a heading', () => {
  expect(
    PAGES.flatMap((page) =>
      linksIn(page)
        .filter((link) => !resolves(page, link))
        .map((link) => `${page}: ${link}`),
    ),
  ).toEqual([]);
});

test('a missing file or heading is noticed', () => {
  const links = ['../README.md#limits', '../README.md#no-such-heading', '#no-such-heading', 'no-such-page.md'];
  expect(links.map((link) => resolves('docs/routes.md', link))).toEqual([true, false, false, false]);
});

test('the README links every page', () => {
  expect(PAGES.filter((page) => !linksIn('README.md').includes(page))).toEqual(['README.md']);
});
