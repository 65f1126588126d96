// @ts-check
// The Copilot extension. It offers the tool with which the agent hands over, and replaces the context when the binary
// says so. It also offers the search, and passes on the commands that are typed in mid-turn, which raise no hook. All
// decisions are made by the binary. Standard output belongs to the host, so nothing may be printed.

/// <reference path="../host.d.ts" />
import { execFile } from "node:child_process";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import { joinSession } from "@github/copilot-sdk/extension";

const TOOL = "rotate_handover";
const SEARCH_TOOL = "rotate_search";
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
 * When the latest message reached the main agent. The host writes it to the log a moment later.
 * @type {string | undefined}
 */
let lastMessageAt;

/** Commands are carried out one after the other, in the order in which they were typed. */
let commands = Promise.resolve();
/** From the user's `/rotate` until the host has put that message into a queue. */
let isCommandComing = false;
/** From the tool's call until the delivery is sent. A command would come between the two halves of the swap. */
let isSwapping = false;

/**
 * Only a success makes the clear take effect. A failure lets the turn go on in the old context.
 * @type {ToolHandler}
 */
async function handOver(args, { agentId, toolCallId }) {
  const beside = latestCalls.filter((call) => call.toolCallId !== toolCallId).map((call) => call.name);
  const text = typeof args?.text === "string" ? args.text : undefined;
  isSwapping = true;
  await commands;
  let answer = await ask("extensionCall", { text, beside, agentId, lastMessageAt });
  if (answer.swap !== undefined) {
    try {
      await session.rpc.history.clearContext({ prompt: answer.swap });
      await saveCheckpoint(answer.swap);
      return "Handed over.";
    } catch {
      answer = await ask("extensionFailed", {});
    }
  }
  isSwapping = false;
  const reason = answer.permissionDecisionReason ?? answer.additionalContext;
  return { resultType: "failure", textResultForLlm: reason ?? "Nothing was replaced. Go on with the task." };
}

/**
 * The host's own compaction saves what replaces the context, so a swap does too.
 * @param {string} content
 */
async function saveCheckpoint(content) {
  try {
    await session.rpc.workspaces.addSummary({ title: "Handover by rotate", content });
  } catch {
    // The swap is made, and the transcript has the same text.
  }
}

/** @type {ToolHandler} */
async function search(args) {
  const { answer } = await ask("search", { query: String(args?.query ?? ""), at: String(args?.at ?? "") });
  return answer ?? { resultType: "failure", textResultForLlm: "rotate gave no answer." };
}

/** @param {string} text */
async function runCommand(text) {
  const { responseContent } = await ask("extensionCommand", { text });
  if (responseContent) await session.log(responseContent);
}

/**
 * The newest message that waits to join the turn. The host can only take back the newest message of any kind, so there
 * is none while others are queued for later turns.
 */
async function waitingMessage() {
  const { items, steeringMessages, inFlightSteeringCount } = await session.rpc.queue.pendingItems();
  return items.length === 0 ? steeringMessages.slice(inFlightSteeringCount).at(-1) : undefined;
}

/** Takes a command back before it is carried out, so that it cannot count again when it reaches the agent. */
async function interceptCommand() {
  const text = await waitingMessage();
  if (text === undefined || !(await ask("extensionTyped", { text })).isAnswered) return;
  if (isSwapping || text !== (await waitingMessage())) return;
  const { removed } = await session.rpc.queue.removeMostRecent();
  if (removed) await runCommand(text);
}

/** Asked before joining, because the host may send its first request straight after that. */
let { allowsMcpInstructions } = await ask("extensionStart", {});

/** Joining turns the user's --allow-all-mcp-server-instructions off. */
async function restoreMcpInstructions() {
  if (allowsMcpInstructions) await session.rpc.options.update({ allowAllMcpServerInstructions: true });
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
    {
      name: SEARCH_TOOL,
      description: "Find literal text in your earlier contexts, or read the item at an address.",
      parameters: { type: "object", properties: { query: { type: "string" }, at: { type: "string" } } },
      defer: "never",
      handler: search,
    },
  ],
});

/** Reports are sent one after the other, so that the last one holds. */
let reports = restoreMcpInstructions().catch(() => {});

/**
 * Tells the binary whether the main agent has the tools. The host lists none from a change until the next turn.
 * @param {boolean} [ifNotListed]
 */
function reportTool(ifNotListed) {
  const report = async () => {
    if (allowsMcpInstructions === undefined) {
      ({ allowsMcpInstructions } = await ask("extensionStart", {}));
      await restoreMcpInstructions();
    }
    const { tools } = await session.rpc.tools.getCurrentMetadata();
    const offered = tools ? tools.some((tool) => tool.name === TOOL) : ifNotListed;
    if (offered === undefined) return;
    const searches = tools?.some((tool) => tool.name === SEARCH_TOOL);
    await ask("extensionTools", { offered, searches, pid: process.pid, hostPid: process.ppid });
  };
  reports = reports.then(report).catch(() => {});
}

session.on("assistant.message", (event) => {
  if (!event.agentId) latestCalls = event.data.toolRequests ?? [];
});
session.on("skill.invoked", ({ agentId, data }) => {
  if (!agentId && data.name === "rotate" && data.trigger === "user-invoked") isCommandComing = true;
});
session.on("pending_messages.modified", () => {
  if (isCommandComing) commands = commands.then(interceptCommand).catch(() => {});
  isCommandComing = false;
});
session.on("user.message", ({ agentId, data, timestamp }) => {
  if (agentId) return;
  lastMessageAt = timestamp;
  isSwapping = false;
  // A command that could not be taken back counts when it reaches the agent. Schedules and agents name a source.
  if (data.delivery === "steering" && (data.source ?? "user") === "user") {
    commands = commands.then(() => runCommand(data.content)).catch(() => {});
  }
});
// An older host has no way to replace the context.
if (typeof session.rpc.history?.clearContext === "function") {
  // The host raises this at each turn, so a binary that was still being built gets a report too.
  session.on("session.tools_updated", () => reportTool());
  session.on("subagent.selected", () => reportTool(false));
  reportTool();
}
