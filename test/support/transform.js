// Jest's transform. It strips types without checking them, which is the type checker's job.
const { transformSync } = require('esbuild');

exports.process = (source, path) =>
  transformSync(source, {
    loader: path.endsWith('.ts') ? 'ts' : 'js',
    format: 'cjs',
    target: 'node20',
    sourcefile: path,
    sourcemap: 'both',
    tsconfigRaw: { compilerOptions: { useDefineForClassFields: true } },
  });
