// From bytes to text, however an editor or a shell saved it. Every line keeps its number.
import { isUtf8 } from 'node:buffer';
import { UsageError } from '../exit';
import { InputFile } from './files';

export function textOf({ name, bytes }: InputFile): string {
  // Files that were joined keep their byte order marks, and DOS ended a file with Ctrl-Z.
  const text = decode(bytes)
    .replace(/\r\n?/g, '\n')
    .replace(/^\ufeff+/gm, '')
    .replace(/\cZ\n?$/, '');
  const nul = text.indexOf('\0');
  if (nul >= 0) {
    throw new UsageError(
      `${name}:${text.slice(0, nul).split('\n').length}: this is not text; pass YAML or JSON, saved as UTF-8 or UTF-16`,
    );
  }
  // `jq` and `kubectl --watch` write one JSON object after another, which YAML reads once they are separated.
  return /^\s*\{\s*"/.test(text) ? text.replace(/\}(\s*\n)\{/g, '}$1--- {') : text;
}

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  const units = () => Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)));
  // Without a mark, UTF-16 shows by the zero in its first character.
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return units().toString('utf16le');
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return units().swap16().toString('utf16le');
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}
