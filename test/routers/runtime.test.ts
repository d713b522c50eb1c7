import { join } from 'node:path';
import { buildSync } from 'esbuild';

test("the routers' runtime half brings no package, renderer, rule or tracer with it", () => {
  const { metafile } = buildSync({
    absWorkingDir: join(__dirname, '../..'),
    entryPoints: ['src/routers/runtime.ts'],
    bundle: true,
    platform: 'node',
    write: false,
    metafile: true,
  });
  const files = Object.keys(metafile.inputs);
  expect(files).toContain('src/routers/istio/parse.ts');
  expect(files.filter((file) => /node_modules|imports|re2|\/(render|rules|trace)\b/.test(file))).toEqual([]);
});
