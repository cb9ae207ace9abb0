#!/usr/bin/env node
// Durable mail through Rollcall, Valkey Streams and NATS JetStream, in turn, under one load generator.
//
//   tools/src/bench/compare.mjs [SHAPE...]      from the project's root
//
// A SHAPE is PAIRS,BATCH,BYTES,WINDOW (see mailload.c). ROUNDS, WARM_S and RUN_S set the lengths;
// PEERS=valkey leaves NATS out, and ROLLCALL names other builds, with commas between: the ratios
// are the first one's. It installs the peers under ~/.cache, with micromamba and apt-get.
// Valkey syncs every write before it answers (appendfsync always), as Rollcall must for a send; it also
// syncs acknowledgements first, which Rollcall need not. NATS 2.9 answers before syncing, so it does
// less work and is left out of the latency ratio. The last line is JSON, a result per shape.
import { execFileSync, execSync, spawn } from 'node:child_process';
import crypto from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const { ROUNDS = 3, WARM_S = 8, RUN_S = 4, PEERS = 'valkey,nats', ROLLCALL = './rollcall' } = process.env;
const shapes = process.argv.length > 2 ? process.argv.slice(2) : ['64,1,512,512', '16,32,512,512', '1000,1,512,512', '1,1,512,1'];
const cache = `${os.homedir()}/.cache/rollcall-bench`;
const median = (xs) => xs.toSorted((a, b) => a - b)[xs.length >> 1];

function install() {
  const sh = (command) => execSync(command, { cwd: cache, stdio: ['ignore', 'ignore', 'inherit'] });
  fs.mkdirSync(cache, { recursive: true });
  sh(`gcc -O2 -o mailload '${import.meta.dirname}/mailload.c'`);
  if (!fs.existsSync(`${cache}/valkey`)) sh(`micromamba create -y -q -p '${cache}/valkey' -c conda-forge valkey-server`);
  if (servers.nats && !fs.existsSync(`${cache}/nats`)) sh('apt-get update && apt-get download nats-server && dpkg -x nats-server*.deb nats');
}

const builds = ROLLCALL.split(',').map((launcher, i) => [`rollcall${i ? i + 1 : ''}`,
  (port, dir) => [launcher, 'broker', '--listen', `127.0.0.1:${port}`, '--db', `${dir}/relay.db`]]);
const servers = {
  ...Object.fromEntries(builds),
  valkey: (port, dir) => [`${cache}/valkey/bin/valkey-server`, '--bind', '127.0.0.1', '--port', port, '--dir', dir,
    '--appendonly', 'yes', '--appendfsync', 'always', '--save', ''],
  nats: (port, dir) => [`${cache}/nats/usr/sbin/nats-server`, '-a', '127.0.0.1', '-p', port, '-js', '-sd', dir],
};

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

async function listening(port, child) {
  for (let tries = 0; tries < 3000 && child.exitCode === null; tries++, await sleep(100)) {
    const socket = net.connect(port, '127.0.0.1');
    try { await once(socket, 'connect'); return; } catch { /* not up yet */ } finally { socket.destroy(); }
  }
  throw new Error(`${child.spawnfile} did not start`);
}

async function login(broker) {
  const { publicKey, privateKey } = crypto.generateKeyPairSync('ed25519');
  const pubkey = publicKey.export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex');
  const fields = { broker, pubkey, ts: Date.now() };
  const sig = crypto.sign(null, Buffer.from(`rollcall/login/1\0${JSON.stringify(fields)}`), privateKey).toString('hex');
  const reply = await fetch(`${broker}/login`, {
    method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ ...fields, sig }),
  });
  if (!reply.ok) throw new Error(`login: ${reply.status} ${await reply.text()}`);
  return `${pubkey}#load ${(await reply.json()).token}\n`;
}

async function measure(server, shape) {
  const name = server.replace(/\d+$/, '');
  const dir = fs.mkdtempSync(`${cache}/run-`), port = await freePort();
  const [command, ...args] = servers[server](port, dir);
  const child = spawn(command, args, { stdio: 'ignore', env: { ...process.env, ROLLCALL_HOME: dir } });
  const exited = once(child, 'exit');
  try {
    await Promise.race([listening(port, child), exited]);
    let logins = '';
    for (let i = 0; name === 'rollcall' && i < 2 * shape[0]; i++) logins += await login(`http://127.0.0.1:${port}`);
    fs.writeFileSync(`${dir}/logins`, logins);
    const warm = name === 'rollcall' ? WARM_S : 1;
    return JSON.parse(execFileSync(`${cache}/mailload`, [name, port, ...shape, warm, RUN_S, `${dir}/logins`]));
  } finally {
    child.kill();
    await exited;
    fs.rmSync(dir, { recursive: true });
  }
}

if (!PEERS.includes('nats')) delete servers.nats;
install();
const results = {};
for (const shape of shapes) {
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const round = {};
    for (const name in servers) round[name] = await measure(name, shape.split(','));
    rounds.push(round);
  }
  for (const name in servers) {
    const of = (key) => median(rounds.map((round) => round[name][key]));
    console.log(`${shape.padEnd(16)} ${name.padEnd(9)} ${of('per_s')} msg/s, p50 ${of('p50_us')} us, p99 ${of('p99_us')} us`);
  }
  const ratio = (f) => Number(median(rounds.map(f)).toFixed(2));
  results[shape] = {
    rate_over_best_peer: ratio((r) => r.rollcall.per_s / Math.max(r.valkey.per_s, r.nats?.per_s ?? 0)),
    p50_over_valkey: ratio((r) => r.rollcall.p50_us / r.valkey.p50_us),
  };
}
console.log(JSON.stringify(results));
