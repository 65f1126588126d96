// @ts-check
// The Copilot extension. It offers the tool with which the agent hands over, and replaces the context when the binary
// says so. All decisions are made by the binary. Standard output belongs to the host, so nothing may be printed.

/// <reference path="../host.d.ts" />
import { execFile } from "node:child_process";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import { joinSession } from "@github/copilot-sdk/extension";

const TOOL = "rotate_handover";
const PROGRAM = fileURLToPath(new URL(`../../bin/rotate${process.platform === "win32" ? ".exe" : ""}`, import.meta.url));

/**
 * Calls the hook entry and returns its answer. A missing or broken binary must not disturb the host.
 * @param {string} event
 * @param {object} fields
 * @returns {Promise<HookLine>}
 */
async function ask(event, fields) {
  try {
    /** @type {string} */
    const output = await new Promise((resolve, reject) => {
      const limits = { timeout: 10_000, maxBuffer: Infinity };
      const child = execFile(PROGRAM, ["hook", "copilot", event], limits, (error, printed) =>
        error ? reject(error) : resolve(printed),
      );
      const payload = { sessionId: process.env.SESSION_ID, cwd: process.cwd(), ...fields };
      child.stdin.on("error", reject).end(JSON.stringify(payload));
    });
    /** @type {HookLine[]} */
    const lines = output.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
    for (const { message } of lines) {
      if (message) session.log(message).catch(() => {});
    }
    return lines.at(-1) ?? {};
  } catch {
    return {};
  }
}

/**
 * The calls in the main agent's latest reply.
 * @type {ToolRequest[]}
 */
let latestCalls = [];

/**
 * Only a success makes the clear take effect. A failure lets the turn go on in the old context.
 * @type {ToolHandler}
 */
async function handOver(args, { agentId, toolCallId }) {
  const beside = latestCalls.filter((call) => call.toolCallId !== toolCallId).map((call) => call.name);
  const text = typeof args?.text === "string" ? args.text : undefined;
  let answer = await ask("extensionCall", { text, beside, agentId });
  if (answer.swap !== undefined) {
    try {
      await session.rpc.history.clearContext({ prompt: answer.swap });
      return "Handed over.";
    } catch {
      answer = await ask("extensionFailed", {});
    }
  }
  const reason = answer.permissionDecisionReason ?? answer.additionalContext;
  return { resultType: "failure", textResultForLlm: reason ?? "Nothing was replaced. Go on with the task." };
}

const session = await joinSession({
  tools: [
    {
      name: TOOL,
      description: "Call only when rotate asks.",
      parameters: { type: "object", properties: { text: { type: "string" } } },
      isTerminal: true,
      defer: "never",
      handler: handOver,
    },
  ],
});

/** Reports are sent one after the other, so that the last one holds. */
let reports = Promise.resolve();

/**
 * Tells the binary whether the main agent has the tool. The host lists no tools from a change until the next turn.
 * @param {boolean} [ifNotListed]
 */
function reportTool(ifNotListed) {
  const report = async () => {
    const { tools } = await session.rpc.tools.getCurrentMetadata();
    const offered = tools ? tools.some((tool) => tool.name === TOOL) : ifNotListed;
    if (offered !== undefined) await ask("extensionTools", { offered, pid: process.pid, hostPid: process.ppid });
  };
  reports = reports.then(report).catch(() => {});
}

session.on("assistant.message", (event) => {
  if (!event.agentId) latestCalls = event.data.toolRequests ?? [];
});
// An older host has no way to replace the context.
if (typeof session.rpc.history?.clearContext === "function") {
  // The host raises this at each turn, so a binary that was still being built gets a report too.
  session.on("session.tools_updated", () => reportTool());
  session.on("subagent.selected", () => reportTool(false));
  reportTool();
}
