import { type HookCall, settingsOf } from '../../release/api/hooks';
import type { Sources } from '../query-runner';
import type { Outbound } from '../outbound/outbound';

/** Posts Flagger's payload, with the revision, step and weight beside it. Any 2xx passes. */
export function callHook(
  outbound: Outbound,
  { hook, name, namespace, phase, revision, step, weight }: HookCall,
): Promise<void> {
  const metadata = Object.keys(hook.metadata ?? {}).length > 0 ? hook.metadata : undefined;
  const payload = { name, namespace, phase, checksum: revision, metadata, revision, step, weight };
  // A closed gate is asked every few seconds, and words that differ each time would be a write of status each time.
  const quote = !hook.type.startsWith('confirm-');
  const { timeoutSeconds } = settingsOf(hook);
  return outbound.post({ namespace, url: hook.url }, payload, { timeoutSeconds, quote });
}

export function hooksThrough(outbound: Outbound): Sources['hook'] {
  return (call) => callHook(outbound, call).then(() => ({ passed: true }));
}
