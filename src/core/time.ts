/** An RFC 3339 time, with milliseconds. */
export type Timestamp = string;

export const timestamp = (millis: number): Timestamp => new Date(millis).toISOString();
