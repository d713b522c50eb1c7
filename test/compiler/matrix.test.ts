import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FEATURES, meaningOf } from '../../src/routers/traffic/features';
import { DIALECTS } from '../../src/compiler/renderers';

test('the matrix in the docs is what the renderers declare', () => {
  const matrix = [
    ['Feature', 'Meaning', ...DIALECTS.map(({ name }) => name)],
    ...FEATURES.map((feature) => [
      `\`${feature}\``,
      meaningOf(feature),
      ...DIALECTS.map(({ features }) => (features.includes(feature) ? 'yes' : '-')),
    ]),
  ];
  const section = readFileSync(join(__dirname, '../../docs/meshes.md'), 'utf8')
    .split('\n## ')
    .find((text) => text.startsWith('Features'));
  expect(section?.split('\n').filter((line) => line.startsWith('| '))).toEqual(
    matrix.map((cells) => `| ${cells.join(' | ')} |`),
  );
});
