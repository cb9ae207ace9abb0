#!/usr/bin/env node
// The broker at its stated sizes, and what ids and TLS cost it. Linux only: it reads /proc.
//
//   tools/src/bench/broker.mjs [roster] [polls] [backlog] [extras]      from the project's root
//
// Costs are the broker's own processor time, since this generator is slower than the broker.
import { spawn } from 'node:child_process';
import crypto from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const range = (n) => Array.from({ length: n }, (_, i) => i);
const median = (xs) => xs.toSorted((a, b) => a - b)[xs.length >> 1];
const inParallel = (n, work) => Promise.all(range(n).map(work));
const body512 = { body: 'x'.repeat(512) };
const running = new Set();

class Broker {
  constructor({ tls = false, javaOptions = '' } = {}) {
    Object.assign(this, { tls, javaOptions, home: fs.mkdtempSync(`${os.tmpdir()}/rollcall-bench-`) });
    running.add(this);
  }

  async start() {
    const listen = this.tls ? '0.0.0.0:0' : '127.0.0.1:0';
    this.child = spawn('./rollcall', ['broker', '--json', '--listen', listen, '--db', `${this.home}/relay.db`], {
      stdio: ['ignore', 'pipe', 'ignore'],
      env: { ...process.env, ROLLCALL_HOME: this.home, ROLLCALL_JAVA_OPTS: this.javaOptions },
    });
    this.exited = once(this.child, 'exit');
    const [line] = await Promise.race([once(this.child.stdout, 'data'), this.exited]);
    this.url = JSON.parse(line).url;
    const secret = (name) => (this.tls ? fs.readFileSync(`${this.home}/broker/${name}`, 'utf8').trim() : '');
    this.accessToken = secret('access-token');
    this.agent = new (this.tls ? https : http).Agent({ keepAlive: true, ca: secret('certificate.pem') });
    return this;
  }

  async stop(signal) {
    this.child.kill(signal);
    await this.exited;
    this.agent?.destroy();
  }

  call(path, token, json) {
    const options = { method: json ? 'POST' : 'GET', agent: this.agent, headers: { authorization: `Bearer ${token}` } };
    return new Promise((resolve, reject) => {
      (this.tls ? https : http).request(this.url + path, options, (reply) => {
        const parts = [];
        reply.on('data', (part) => parts.push(part));
        reply.on('end', () => (reply.statusCode < 300 ? resolve(parts) : reject(new Error(`${path}: ${parts}`))));
      }).on('error', reject).end(json && JSON.stringify(json));
    });
  }

  async json(path, token, json) {
    return JSON.parse(Buffer.concat(await this.call(path, token, json)));
  }

  async logIn() {
    const { publicKey, privateKey } = crypto.generateKeyPairSync('ed25519');
    const pubkey = publicKey.export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex');
    const fields = { broker: this.url, pubkey, ts: Date.now() };
    const sig = crypto.sign(null, Buffer.from(`rollcall/login/1\0${JSON.stringify(fields)}`), privateKey).toString('hex');
    return { pubkey, ...(await this.json('/login', this.accessToken, { ...fields, sig })) };
  }

  megabytes(field) {
    return Math.round(fs.readFileSync(`/proc/${this.child.pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1] / 1024);
  }

  // Microseconds of processor time that the work cost the broker, without its compiler's.
  async cost(work) {
    const read = (task, file) => fs.readFileSync(`/proc/${this.child.pid}/task/${task}/${file}`, 'utf8');
    const used = () => fs.readdirSync(`/proc/${this.child.pid}/task`)
      .filter((task) => !read(task, 'comm').includes('Compiler'))
      .reduce((sum, task) => sum + parseInt(read(task, 'schedstat')) / 1000, 0);
    const before = used();
    await work();
    return used() - before;
  }
}

// Runs the cases in turn, so that each meets the same noise, and drops the rounds that warm up.
async function paired(cases, rounds = 14) {
  const results = cases.map(() => []);
  for (const round of range(rounds)) {
    for (const [i, measure] of cases.entries()) results[i][round] = await measure();
  }
  return results.map((values) => median(values.slice(rounds / 2)));
}

async function withSessions(count) {
  const broker = await new Broker().start();
  const keys = await inParallel(4, () => broker.logIn());
  const announce = (i) => broker.call('/announce', keys[i % 4].token, {
    pubkey: keys[i % 4].pubkey, session_id: `session-${i}`, name: 'someone', cwd: '/home/someone/project',
    git_root: '/home/someone/project', summary: 'x'.repeat(100), ts: Date.now(), sig: '0'.repeat(128),
  });
  for (const i of range(count)) await announce(i);
  const refresh = () => inParallel(16, async (lane) => {
    for (const i of range(256)) await announce((lane * 256 + i) % count);
  });
  return { broker, key: keys[0], announceCost: async () => (await broker.cost(refresh)) / 4096 };
}

async function roster() {
  const [few, { broker, key, announceCost }] = [await withSessions(40), await withSessions(4096)];
  const [small, large] = await paired([few.announceCost, announceCost]);
  console.log(`/announce: ${small.toFixed(1)} us with 40 sessions, ${large.toFixed(1)} us with 4096`);

  let replies = 0;
  const repeatFor = async (ms, step) => { for (const end = Date.now() + ms; Date.now() < end;) await step(); };
  const list = (ms) => repeatFor(ms, () => broker.call('/roster', '').then(() => replies++));
  const sendMs = async (ms) => {
    const times = [];
    await repeatFor(ms, async () => {
      const start = performance.now();
      await broker.call('/send', key.token, { to: `${key.pubkey}#a`, payload: body512 });
      times.push(performance.now() - start);
    });
    return median(times).toFixed(2);
  };
  await Promise.all([list(2000), sendMs(2000)]);
  const alone = await sendMs(2000);
  replies = 0;
  const [meanwhile] = await Promise.all([sendMs(3000), list(3000)]);
  console.log(`/roster of 4096: ${Math.round(replies / 3)} replies/s; a send takes ${meanwhile} ms meanwhile, ${alone} ms alone`);
}

async function polls() {
  const broker = await new Broker().start();
  const keys = await inParallel(10, () => broker.logIn());
  const address = (i) => `${keys[i % 10].pubkey}#s${i}`;
  const parked = [];
  for (const i of range(10_000)) {
    parked.push(broker.json('/recv', keys[i % 10].token, { me: address(i), wait_ms: 60_000 }));
    if (i % 100 === 0) await sleep(20);
  }
  await sleep(5000);
  const idle = await broker.cost(() => sleep(10_000));
  console.log(`10,000 parked polls: ${broker.megabytes('VmRSS')} MB resident, ${(idle / 1e5).toFixed(3)}% of a core`);
  for (const batch of range(100)) {
    await broker.call('/send', keys[0].token, range(100).map((i) => ({ to: address(batch * 100 + i), payload: i })));
  }
  if ((await Promise.all(parked)).some((reply) => reply.messages.length !== 1)) throw new Error('a poll did not wake');
}

async function backlog() {
  const broker = await new Broker({ javaOptions: '-Xmx256m' }).start();
  const { pubkey, token } = await broker.logIn();
  const expires = Date.now() + 86_400_000;
  let start = performance.now();
  await inParallel(4, async () => {
    for (const box of range(1000)) {
      const item = () => ({ to: `${pubkey}#s${box}`, payload: body512, id: crypto.randomUUID().slice(4), expires });
      await broker.call('/send', token, range(250).map(item));
    }
  });
  const rate = Math.round(1e9 / (performance.now() - start));
  console.log(`a million unread messages, 256 MB heap: ${rate} msg/s, ${broker.megabytes('VmHWM')} MB resident at most`);
  await broker.stop('SIGKILL');
  start = performance.now();
  await broker.start();
  const { messages } = await broker.json('/recv', token, { me: `${pubkey}#s500`, wait_ms: 0 });
  console.log(`after kill -9: ${messages.length} of them served ${Math.round(performance.now() - start)} ms after the start`);
}

async function extras() {
  const flow = async (broker, withIds) => {
    const { pubkey, token } = await broker.logIn();
    const cursors = [];
    const pair = async (i) => {
      const me = `${pubkey}#s${i}`;
      for (const _ of range(100)) {
        const ids = () => (withIds ? { id: crypto.randomUUID().slice(4), expires: Date.now() + 86_400_000 } : {});
        await broker.call('/send', token, range(32).map(() => ({ to: me, payload: body512, ...ids() })));
        cursors[i] = (await broker.json('/recv', token, { me, ack: cursors[i] })).cursor;
      }
    };
    return async () => (await broker.cost(() => inParallel(16, pair))) / (16 * 100 * 32);
  };
  const [plain, secure] = [await new Broker().start(), await new Broker({ tls: true }).start()];
  const costs = await paired([await flow(plain, false), await flow(plain, true), await flow(secure, true)], 20);
  const [bare, ids, tls] = costs.map((us) => us.toFixed(2));
  console.log(`a message in 16 x 32: ${bare} us bare, ${ids} us with id and expires, ${tls} us with those and TLS`);
}

const benchmarks = { roster, polls, backlog, extras };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks)) {
  try {
    await benchmarks[name]();
  } finally {
    for (const broker of running) {
      await broker.stop();
      fs.rmSync(broker.home, { recursive: true });
    }
    running.clear();
  }
}
