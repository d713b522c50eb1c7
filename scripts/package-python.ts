// Builds the Python wheel and sdist in dist/python, from jsii-pacmak's code with one addition.
//
// The generated code turns a dict into its struct where it is a prop's whole value, but not where it is in a list.
// jsii then drops the dict's snake-case keys before the library can see them. So the same conversion is added for
// lists.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ROOT = join(__dirname, '..');

/** A struct's class, up to the type checks of its constructor. The group is its list of parameters. */
const STRUCT =
  /^@jsii\.data_type\(.*?^ {4}def __init__\((.*?)\) -> None:.*?(?=^ {8}(?:if __debug__:|self\._values))/gms;
/** A parameter that takes a list of structs. The groups are its name and the struct. */
const LIST_OF_STRUCTS = /(\w+): (?:typing\.Optional\[)?typing\.Sequence\[typing\.Union\["([\w.]+)", typing\.Dict\[/g;

function convertDictsInLists(code: string): string {
  return code.replace(STRUCT, (start: string, parameters: string) => {
    const conversions = [...parameters.matchAll(LIST_OF_STRUCTS)].map(
      ([, name, struct]) =>
        `        if isinstance(${name}, (list, tuple)):\n` +
        `            ${name} = [${struct}(**item) if isinstance(item, dict) else item for item in ${name}]\n`,
    );
    return start + conversions.join('');
  });
}

/** What the command prints is shown only if it fails. */
function run(command: string, ...args: string[]): void {
  execFileSync(command, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'pipe'] });
}

const scratch = mkdtempSync(join(tmpdir(), 'cdk8s-mesh-python-'));
try {
  run('npx', 'jsii-pacmak', '--no-npmignore', '--target', 'python', '--code-only', '--outdir', scratch);
  const source = join(scratch, 'python');
  const file = join(source, 'src/cdk8s_mesh/__init__.py');
  const generated = readFileSync(file, 'utf8');
  const converted = convertDictsInLists(generated);
  if (converted === generated) throw new Error('jsii-pacmak writes structs in a new way; adapt this script to it');
  writeFileSync(file, converted);

  const python = join(scratch, 'venv/bin/python');
  run('python3', '-m', 'venv', join(scratch, 'venv'));
  run(python, '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', 'build~=1.2');
  run(python, '-m', 'build', '--outdir', join(ROOT, 'dist/python'), source);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
