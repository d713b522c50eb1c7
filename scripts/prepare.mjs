// Compiles the library when it is installed from a git URL. npm also runs this on `npm ci` and `npm pack`, where it
// would only cost time.
import { execSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { sep } from 'node:path';

const { npm_command: command, npm_config_user_agent: agent = '', INIT_CWD: calledFrom = '.' } = process.env;

const calledFromHere = (realpathSync(calledFrom) + sep).startsWith(realpathSync('.') + sep);
// For a git URL, npm installs the clone's dependencies in the same way, and then runs this again from the user's app.
const installsDependencies = agent.startsWith('npm/') && ['ci', 'install'].includes(command) && calledFromHere;

if (!installsDependencies && !existsSync('.jsii')) execSync('npx projen compile', { stdio: 'inherit' });
