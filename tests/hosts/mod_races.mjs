// Runs the mod on a stand-in for the host, and starts its handlers at every distance from each other. A real host
// cannot be made to do that.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setImmediate as tick } from "node:timers/promises";

const source = readFileSync("hooks/register.js", "utf8");
const USERS = { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "70", CLAUDE_CODE_AUTO_COMPACT_WINDOW: undefined };
const KEPT = "CLAUDE_ROTATE_USERS_LIMITS";
const REPLIES = {
  ModCallsDone: { swap: ["delivery"] },
  ModEarlySummary: { hookSpecificOutput: { permissionDecision: "deny" } },
  ModAboutToSwap: { hookSpecificOutput: { decision: { behavior: "allow" } } },
};
/** More ticks than beginning a swap and ending it take together. */
const LONGEST_DELAY = 20;

async function startHost(number) {
  const env = { ...USERS, [KEPT]: undefined };
  const isOverridden = () => Object.keys(USERS).some((name) => env[name] !== USERS[name]);
  const slowly = (call) => (...args) => tick().then(() => call(...args));
  const reports = [];
  const run = ([, , , event], { stdin }) => {
    if (event === "ModUsage") reports.push(JSON.parse(stdin).auto_compact_threshold);
    return { stdout: JSON.stringify(REPLIES[event] ?? {}) };
  };
  const $ = {
    plugin: { root: "" },
    clock: { after() {} },
    env: { get: slowly((name) => env[name]), set: slowly((name, value) => (env[name] = value)) },
    process: { run: slowly(run) },
    session: {
      id: async () => "session",
      usage: slowly(() => ({ context: { breakdown: { autoCompactThreshold: isOverridden() ? "rotate's" : "user's" } } })),
    },
  };
  const handlers = {};
  const { register } = await import(`data:text/javascript,${encodeURIComponent(source)}//${number}`);
  register((event, ...rest) => (handlers[event] = rest.at(-1)));
  const raise = (event, input) => handlers[event]($, input, async () => ({}));
  return { env, isOverridden, reports, raise };
}

const handOver = ["classic.PostToolBatch", { tool_calls: [{ tool_input: { file_path: "handover-x.md" } }] }];
const otherCalls = ["classic.PostToolBatch", { tool_calls: [] }];
const escape = ["turn.complete", { reason: "aborted" }];
const rivals = [handOver, escape, otherCalls, ["session.compact", {}], ["session.measure", {}]];
const cases = rivals.flatMap((rival) => Array.from({ length: LONGEST_DELAY }, (_, delay) => ({ rival, delay })));

let [hosts, skipped, reported] = [0, 0, 0];
for (const first of cases.filter(({ delay }) => delay % 7 === 0)) {
  for (const second of cases) {
    const { env, isOverridden, reports, raise } = await startHost(hosts++);
    const what = JSON.stringify([first, second]);
    const raiseLate = async ({ rival, delay }) => {
      for (let waited = 0; waited < delay; waited++) await tick();
      await raise(...rival);
    };
    let isRunning = true;
    const all = Promise.all([raise(...handOver), raiseLate(first), raiseLate(second)]).then(() => (isRunning = false));
    for (; isRunning; await tick()) {
      if (!isOverridden()) continue;
      assert.ok((await raise("session.compact", { agentId: "subagent" })).skip, `a subagent compacts: ${what}`);
      skipped += 1;
    }
    await all;
    await raise(...escape);
    assert.ok(!isOverridden() && env[KEPT] === undefined, `${JSON.stringify(env)} is left: ${what}`);
    assert.ok(!reports.includes("rotate's"), `the override is reported: ${what}`);
    reported += reports.length;
  }
}
assert.ok(skipped > 0 && reported > 0);

// The host's own diff mod asks about each changed file after a write, while the swap waits for the compaction.
const { raise } = await startHost(hosts);
await raise(...handOver);
await raise("tool.check", { tool: "Read", input: { file_path: "changed" } });
assert.equal((await raise("session.compact", {})).messages?.[0].text, "delivery");

// Only the main agent's early summary is rotate's to decline.
assert.ok((await raise("session.compact", { trigger: "precompute" })).skip);
assert.ok(!(await raise("session.compact", { trigger: "precompute", agentId: "subagent" })).skip);
