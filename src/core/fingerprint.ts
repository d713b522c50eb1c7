import { createHash } from 'node:crypto';

/** Ten characters that can stand in a name or a label. */
export function fingerprint(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}
