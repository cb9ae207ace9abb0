// How long whole commands take, each paired with the start of a bare JVM.
// Usage: [JAVA_HOME=JDK] node commands.mjs PATH/TO/rollcall [RUNS]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const rollcall = resolve(process.argv[2]);
const runs = Number(process.argv[3] ?? 31);
const cwd = mkdtempSync(join(tmpdir(), "rollcall-bench"));
const { PATH, JAVA_HOME = "" } = process.env;
const jdk = (tool) => (JAVA_HOME ? join(JAVA_HOME, "bin", tool) : tool);
const inHome = (name) => ({ cwd, env: { PATH, JAVA_HOME, ROLLCALL_HOME: join(cwd, name) } });
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function timed(program, args, options) {
  const began = performance.now();
  execFileSync(program, args, { ...options, stdio: "pipe" });
  return performance.now() - began;
}

function measure(label, home, args, input) {
  const pairs = Array.from({ length: runs }, () => [
    timed(rollcall, args, { ...inHome(home), input }),
    timed(jdk("java"), ["Bare"], inHome(home)),
  ]);
  const [command, bare] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])).toFixed(0));
  const ratio = median(pairs.map(([a, b]) => a / b)).toFixed(1);
  console.log(`${label.padEnd(16)} ${command} ms, ${ratio} times a bare JVM's ${bare} ms`);
}

// Commands in a broker's home find it, its token and its certificate by themselves.
async function withBroker(home, listen, action) {
  const args = ["broker", "--db", `${home}.db`, "--listen", listen, "--json"];
  const broker = spawn(rollcall, args, { ...inHome(home), stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [line] = await once(broker.stdout, "data");
    action(JSON.parse(line).url);
  } finally {
    broker.kill();
    await once(broker, "exit");
  }
}

try {
  writeFileSync(join(cwd, "Bare.java"), "class Bare { public static void main(String[] a) {} }");
  execFileSync(jdk("javac"), ["Bare.java"], { cwd });
  execFileSync(rollcall, ["prepare"]);
  await withBroker("plain", "127.0.0.1:0", (url) => {
    execFileSync(rollcall, ["init", url], inHome("user"));
    measure("send", "user", ["send", "self#other", "hello"]);
    measure("send --json", "user", ["send", "self#other", "hello", "--json"]);
    measure("send 256 KiB", "user", ["send", "self#other"], "x".repeat(256 * 1024));
    measure("inbox", "user", ["inbox"]);
    measure("discover", "user", ["discover"]);
    for (const line of ["project create shop", "join shop --name a"]) {
      execFileSync(rollcall, [...line.split(" "), "--as", "a"], { ...inHome("user"), stdio: "pipe" });
    }
    measure("request", "user", ["request", "cap:any", "work", "--as", "a"]);
  });
  await withBroker("tls", "0.0.0.0:0", () => {
    measure("send over TLS", "tls", ["send", "self#other", "hello"]);
  });
} finally {
  rmSync(cwd, { recursive: true });
}
