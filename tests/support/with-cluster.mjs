// node with-cluster.mjs COMMAND…: runs the command with a private PostgreSQL named in TEST_CLUSTER_URL.
import { spawn } from 'node:child_process';
import { sharedClusterUrl } from './postgres.mjs';

const [command, ...args] = process.argv.slice(2);
const env = { ...process.env, TEST_CLUSTER_URL: await sharedClusterUrl() };
spawn(command, args, { env, stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
