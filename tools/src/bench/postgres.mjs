#!/usr/bin/env node
// One broker on SQLite, against one and two on PostgreSQL. Debian only. From the project's root:
//
//   tools/src/bench/postgres.mjs mail PAIRS,BATCH,BYTES,WINDOW...    see mailload.c
//   tools/src/bench/postgres.mjs claims AGENTS,READERS,PROJECTS...   see claimload.mjs
//   tools/src/bench/postgres.mjs copies MESSAGES                     backup and migrate
//
// ROUNDS, WARM_S and RUN_S set the lengths. It starts a scratch server with PostgreSQL's default
// settings, so every commit is synced. With two brokers, every message is sent through one and
// received through the other. DELAY_MS is added to each trip to the database, and ROLLCALL names
// another launcher than ./rollcall.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import crypto from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { claimLoad } from './claimload.mjs';

const { ROUNDS = 3, WARM_S = 10, RUN_S = 4, DELAY_MS = 0, ROLLCALL = './rollcall' } = process.env;
const [subject, ...given] = process.argv.slice(2);
const measurement = { mail: measureMail, claims: measureClaims, copies: measureCopies }[subject];
assert(measurement && given.length > 0, 'The top of this file says how to run it.');
const median = (xs) => xs.toSorted((a, b) => a - b)[xs.length >> 1];
const folder = fs.mkdtempSync(`${os.tmpdir()}/rollcall-bench-`);
const password = crypto.randomUUID();
const children = [];
const environment = (home) => ({ ...process.env, ROLLCALL_HOME: `${folder}/${home}`, PGPASSWORD: password });

// PostgreSQL refuses to run as root.
const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const programs = `/usr/lib/postgresql/${fs.readdirSync('/usr/lib/postgresql').sort().at(-1)}/bin`;
const postgres = (program, ...args) =>
  execFileSync(`${programs}/${program}`, args, { cwd: folder, env: { PGPASSWORD: password }, ...owner });

async function startPostgres() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  fs.chownSync(folder, owner.uid ?? -1, -1);
  fs.writeFileSync(`${folder}/password`, password);
  postgres('initdb', '-D', 'data', '-U', 'bench', '--pwfile=password', '-A', 'scram-sha-256', '-E', 'UTF8');
  postgres('pg_ctl', 'start', '-D', 'data', '-l', 'log', '-o', `-p ${port} -h 127.0.0.1 -k ''`);
  const reached = DELAY_MS > 0 ? (await start(compile('delay'), port, DELAY_MS * 1000)).said : port;
  return `postgresql://bench@127.0.0.1:${reached}/postgres`;
}

function compile(name) {
  execFileSync('gcc', ['-O2', '-o', `${folder}/${name}`, `${import.meta.dirname}/${name}.c`]);
  return `${folder}/${name}`;
}

// Waits for the program's first line, which is JSON.
async function start(program, ...args) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'], env: environment(`home${children.length}`) });
  const exited = once(child, 'exit');
  children.push({ child, exited });
  const [line] = await Promise.race([once(child.stdout, 'data'), exited]);
  return { said: JSON.parse(line), pid: child.pid };
}

async function startBroker(database) {
  const { said, pid } = await start(ROLLCALL, 'broker', '--json', '--open', '--listen', '127.0.0.1:0', '--db', database);
  return { port: said.port, pid };
}

// Processor time in microseconds, without Java's compiler.
function used(pids) {
  const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '0');
  return pids
    .flatMap(tasks)
    .filter((task) => !read(`${task}/comm`).includes('Compiler'))
    .reduce((sum, task) => sum + parseInt(read(`${task}/schedstat`), 10) / 1000, 0);
}

function tasks(pid) {
  return fs.existsSync(`/proc/${pid}`) ? fs.readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}`) : [];
}

function serverPids() {
  const pid = parseInt(fs.readFileSync(`${folder}/data/postmaster.pid`, 'utf8'), 10);
  return fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
}

function mailLoad(ports, shape, seconds) {
  const lines = Array.from({ length: 2 * shape[0] }, () => `${crypto.randomBytes(32).toString('hex')}#load none\n`);
  fs.writeFileSync(`${folder}/logins`, lines.join(''));
  return JSON.parse(execFileSync(`${folder}/mailload`, ['rollcall', ports.join(), ...shape, 0, seconds, `${folder}/logins`]));
}

// A load that has a set-up says when that is over.
async function withProcessorTime(brokers, load, shape, seconds) {
  const now = () => [used(brokers.map((broker) => broker.pid)), used(serverPids())];
  let before = now();
  const result = await load(brokers.map((broker) => broker.port), shape, seconds, () => (before = now()));
  const [own, server] = now().map((total, i) => Math.round((total - before[i]) / (result.per_s * seconds)));
  return { ...result, broker_cpu_us: own, server_cpu_us: server };
}

// Takes turns between the set-ups, so that a busy moment does not fall on one alone.
async function compare(url, shapes, warmUp, load) {
  const measure = (brokers, shape, seconds) => withProcessorTime(brokers, load, shape, seconds);
  const shared = [await startBroker(url), await startBroker(url)];
  const setUps = {
    SQLite: [await startBroker(`${folder}/relay.db`)],
    'PostgreSQL, 1 broker': shared.slice(0, 1),
    'PostgreSQL, 2 brokers': shared,
  };
  for (const brokers of [setUps.SQLite, shared]) await measure(brokers, warmUp, WARM_S);
  const table = {};
  for (const shape of shapes) {
    const rounds = Object.fromEntries(Object.keys(setUps).map((name) => [name, []]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const name in setUps) rounds[name].push(await measure(setUps[name], shape.split(',').map(Number), RUN_S));
    }
    for (const [name, results] of Object.entries(rounds)) {
      const middle = Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]);
      table[`${shape} ${name}`] = Object.fromEntries(middle);
    }
  }
  console.table(table);
}

function measureMail(url, shapes) {
  compile('mailload');
  return compare(url, shapes, [16, 4, 512, 512], mailLoad);
}

function measureClaims(url, shapes) {
  return compare(url, shapes, [32, 2, 8], claimLoad);
}

async function measureCopies(url, [messages]) {
  const { port } = await startBroker(`${folder}/relay.db`);
  for (let sent = 0; sent < messages; sent += 250) {
    const to = `${'b'.repeat(64)}#${sent}`;
    const batch = Array.from({ length: 250 }, (_, id) => ({ to, id: `${id}`, payload: 'x'.repeat(510) }));
    const reply = await fetch(`http://127.0.0.1:${port}/send`, { method: 'POST', body: JSON.stringify(batch) });
    assert.equal(reply.status, 202, await reply.text());
  }
  const time = (...args) => {
    const started = performance.now();
    const result = JSON.parse(execFileSync(ROLLCALL, [...args, '--json'], { env: environment('operator') }));
    return { messages: result.messages, seconds: Math.round((performance.now() - started) / 100) / 10 };
  };
  console.table({
    'backup of SQLite': time('backup', '--db', `${folder}/relay.db`, `${folder}/one.db`),
    migrate: time('migrate', `${folder}/one.db`, url),
    'backup of PostgreSQL': time('backup', '--db', url, `${folder}/two.db`),
  });
}

try {
  await measurement(await startPostgres(), given);
} finally {
  for (const { child } of children) child.kill();
  await Promise.all(children.map(({ exited }) => exited));
  if (fs.existsSync(`${folder}/data/postmaster.pid`)) postgres('pg_ctl', 'stop', '-D', 'data', '-m', 'immediate');
  fs.rmSync(folder, { recursive: true });
}
