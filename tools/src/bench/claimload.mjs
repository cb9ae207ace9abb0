// A closed loop of claims: each agent claims a request of its own and releases it, again and again.
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

const agent = new http.Agent({ keepAlive: true });

async function open(port, path, bearer, body) {
  const headers = { authorization: `Bearer ${bearer}` };
  const request = http.request({ host: '127.0.0.1', port, path, method: body ? 'POST' : 'GET', agent, headers });
  const [reply] = await once(request.end(body && JSON.stringify(body)), 'response');
  return reply;
}

async function call(...request) {
  const reply = await open(...request);
  const body = await text(reply);
  assert(reply.statusCode < 300, body);
  return JSON.parse(body);
}

// Agents and readers of the event stream are spread over the projects, and each project's over the ports.
export async function claimLoad(ports, [agents, readers, projects = 1], seconds, onReady) {
  const { publicKey, privateKey } = crypto.generateKeyPairSync('ed25519');
  const pubkey = Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url').toString('hex');
  const signed = (type, fields) => {
    const form = `rollcall/${type}/1\0${JSON.stringify(fields, Object.keys(fields).sort())}`;
    return { ...fields, sig: crypto.sign(null, Buffer.from(form), privateKey).toString('hex') };
  };
  const ts = Date.now();
  const projectOf = (i) => `${pubkey.slice(0, 16)}-${i % projects}`;
  const { token } = await call(ports[0], '/login', '', signed('login', { pubkey, broker: 'http://localhost', ts }));
  const portOf = (i) => ports[Math.floor(i / projects) % ports.length];
  const several = (length, make) => Promise.all(Array.from({ length }, (_, i) => make(portOf(i), i, projectOf(i))));
  await several(projects, (port, _, name) => call(port, '/api/projects', token, { name, member: 'bench' }));

  const moves = await several(agents, async (port, i, project) => {
    const [name, id] = [`a${i}`, crypto.randomBytes(16).toString('hex')];
    const { handle } = await call(port, '/api/join', token, { project, name, session: name });
    const posting = { id, project, from: name, pubkey, target: '@bench', text: 'load', ts, expires: ts + 3_600_000 };
    await call(port, '/api/requests', handle, signed('request', posting));
    return (verb) => call(port, `/api/requests/${id}/${verb}`, handle, {});
  });
  const streams = await several(readers, async (port, _, project) => {
    const stream = await open(port, `/api/projects/${project}/events`, token);
    assert.equal(stream.statusCode, 200);
    return stream.resume();
  });

  onReady();
  const times = [];
  const started = performance.now();
  await several(agents, async (_, i) => {
    while (performance.now() < started + seconds * 1000) {
      for (const verb of ['claim', 'release']) {
        const before = performance.now();
        await moves[i](verb);
        times.push(performance.now() - before);
      }
    }
  });
  const elapsed = (performance.now() - started) / 1000;
  for (const stream of streams) stream.destroy();
  times.sort((a, b) => a - b);
  const quantile = (q) => Math.round(times[Math.floor(times.length * q)] * 1000);
  return { per_s: Math.round(times.length / elapsed), p50_us: quantile(0.5), p99_us: quantile(0.99) };
}
