// Bundles the controller into the one compressed file that CanaryController puts in a ConfigMap, and then the command
// line.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { bundleCli } from './bundle/cli';
import { PROGRAM } from './bundle/options';

const OUTPUT = 'assets/controller.js.br';
/** A client-side apply copies the ConfigMap, in base64, into an annotation of at most 256 KiB. */
const MAX_BYTES = 190 * 1024;

const [{ contents }] = buildSync({ entryPoints: ['src/controller/main.ts'], ...PROGRAM }).outputFiles;

if (!existsSync(OUTPUT) || !brotliDecompressSync(readFileSync(OUTPUT)).equals(contents)) {
  const compressed = brotliCompressSync(contents);
  if (compressed.length > MAX_BYTES) {
    throw new Error(`the controller takes ${compressed.length} bytes, and a ConfigMap holds ${MAX_BYTES}`);
  }
  mkdirSync('assets', { recursive: true });
  writeFileSync(`${OUTPUT}.${process.pid}`, compressed);
  renameSync(`${OUTPUT}.${process.pid}`, OUTPUT);
}

bundleCli();
