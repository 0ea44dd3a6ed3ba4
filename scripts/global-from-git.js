// `npm install --global` from git runs a second npm in a temporary clone, to install the build's tools. That npm inherits
// --global, so it links the clone where the package belongs, and installs no tools. This removes the link and installs them.
// It would also delete the dependencies unpacked so far; `bundleDependencies` in package.json makes npm unpack them later.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { _PACOTE_NO_PREPARE_: isSecondNpm, npm_config_global_prefix: prefix, npm_package_name: name } = process.env;
const place = isSecondNpm && prefix && join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);

if (place && existsSync(place) && realpathSync(place) === realpathSync('.')) {
  unlinkSync(place);
  mkdirSync(place);
  await import('./install.js');
}
