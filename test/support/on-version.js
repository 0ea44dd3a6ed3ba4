// `npm run test:kubernetes -- VERSION [PATH...]`: the drills and the access tests, on another version of Kubernetes.
import { spawnSync } from 'node:child_process';

const [version = '', ...paths] = process.argv.slice(2);
if (!/^1\.\d+(\.\d+)?$/.test(version)) {
  process.stderr.write('Give a version of Kubernetes, as in: npm run test:kubernetes -- 1.30\n');
  process.exit(2);
}
// These two take longer than all the others together, and the demo's drill plays each of their kinds of workload.
const LONG = '/pool/(preset|account)\\.test';
const suites = paths.length > 0 ? paths : [`^(?!.*${LONG}).*test/(drills|integration/access)/`];
// With CI set, a version that cannot be installed fails the run, where otherwise every suite would be skipped.
const env = { ...process.env, CI: 'true', DRAINGUARD_KUBERNETES: version, DRAINGUARD_CONTROL_PLANE: '' };
process.exitCode = spawnSync('npm', ['test', '--', ...suites], { env, stdio: 'inherit' }).status ?? 1;
