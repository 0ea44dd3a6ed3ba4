import { resolve } from 'node:path';
import { build } from 'esbuild';

/** Node parses all of a file before it runs any, so each large library gets a file of its own, read on first use. */
const CLIENTS = [
  '@google-cloud/pubsub',
  '@kubernetes/client-node',
  '@slack/web-api',
  'google-auth-library',
  'google-gax',
  'yaml',
  'zod',
];

/** The ES modules of zod load in two thirds of the time of its CommonJS ones. */
const entryOf = (client) => (client === 'zod' ? `export * from 'zod'` : `module.exports = require('${client}')`);

const fileOf = (client) => `${client.replace('@', '').replace('/', '-')}.cjs`;

/** Leaves the clients out of a bundle, except the one that it is the bundle of. */
const clientsIn = (folder, own) => ({
  name: 'clients',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ path, importer }) => {
      // A library's own import stays in its bundle, since it may need another version than ours.
      const isOurs = !importer.startsWith(resolve('node_modules')) || path === 'google-gax';
      return CLIENTS.includes(path) && path !== own && isOurs
        ? { path: `${folder}/${fileOf(path)}`, external: true }
        : undefined;
    }),
});

const common = {
  // Google's clients use `require` and `__dirname`, which an ES module bundle lacks.
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  bundle: true,
  // Node's own import() sees no named export in a client's file, so it becomes a require().
  supported: { 'dynamic-import': false },
  alias: {
    // The Kubernetes client reaches Node's own, which prints a deprecation warning from Node 22 on.
    punycode: 'punycode/punycode.js',
    // Its `main` is UMD, whose requires no bundler can follow, so its ES module is taken.
    'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
  },
  logLevel: 'warning',
};

// The upload to Cloud Build has no command line, and names the one bundle that it wants.
const ENTRY_POINTS = { cli: 'cli/main.ts', functions: 'functions/index.ts' };
const [only] = process.argv.slice(2);

await Promise.all([
  build({
    ...common,
    entryPoints: only ? { [only]: ENTRY_POINTS[only] } : ENTRY_POINTS,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    // A bundled copy would keep its own registry, and the platform would not find our functions in it.
    external: ['@google-cloud/functions-framework'],
    plugins: [clientsIn('./clients')],
  }),
  ...CLIENTS.map((client) =>
    build({
      ...common,
      stdin: { contents: entryOf(client), resolveDir: '.' },
      outfile: `dist/clients/${fileOf(client)}`,
      minifyWhitespace: true,
      minifySyntax: true,
      plugins: [clientsIn('.', client)],
    }),
  ),
]);
