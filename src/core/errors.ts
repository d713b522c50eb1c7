const MAX_LENGTH = 400;

/** An error as one short line. It may quote another server, and it ends up in status, events and terminals. */
export function describeError(error: unknown): string {
  // A failed connection to a name with several addresses has a code and no message.
  const text =
    error instanceof Error ? error.message || (error as NodeJS.ErrnoException).code || error.name : String(error);
  const line = text.replace(/[\p{Cc}\s]+/gu, ' ').trim();
  return line.length > MAX_LENGTH ? `${line.slice(0, MAX_LENGTH)}...` : line;
}
