export interface Diagnosis {
  /** Only an error keeps releases from working for certain. */
  readonly result: 'ok' | 'warning' | 'error' | 'unknown';
  readonly message: string;
  readonly fix?: string;
}

export interface Finding extends Diagnosis {
  readonly check: 'crds' | 'controller' | 'routes' | 'access' | 'bypasses' | 'canary' | 'injection' | 'prometheus';
}

export const ok = (message: string): Diagnosis => ({ result: 'ok', message });
const unwell =
  (result: Diagnosis['result']) =>
  (message: string, fix: string): Diagnosis => ({ result, message, fix });
export const [warning, error, unknown] = [unwell('warning'), unwell('error'), unwell('unknown')];
