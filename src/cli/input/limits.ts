// The limits on what the commands read. docs/cli.md states them.
const MIB = 1024 * 1024;

/** Of all input together. */
export const MAX_BYTES = 16 * MIB;
export const MAX_SIZE = `${MAX_BYTES / MIB} MiB`;
/**
 * How much the aliases of all input may stand for, in characters. Whoever walks or prints a value pays for each use.
 */
export const MAX_ALIASED = 4 * MIB;
export const MAX_ALIASED_SIZE = `${MAX_ALIASED / MIB} MiB`;
/** The keys, values and punctuation marks of one document, all of which the parser holds at once. */
export const MAX_TOKENS = 1_000_000;
/** How deeply maps and lists may nest. */
export const MAX_DEPTH = 200;
