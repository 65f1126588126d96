// @ts-check
// The Claude Code mod. It does what command hooks cannot: it replaces the context in place, runs /clear, tells the
// binary where the host really compacts, lets the binary approve the handover's write in modes that raise no
// PermissionRequest, passes on commands at once and shows their answers as command output, and makes a rewind visible
// in the transcript. It also restates the host's own notes after a swap. All decisions are made by the binary.

/** @typedef {import("./mod").Engine} Engine */

/**
 * Calls the hook entry and returns its reply. A missing or broken binary must not disturb the host.
 * @param {Engine} $
 * @param {string} event
 * @param {object} fields
 * @param {Record<string, string>} [env]
 * @returns {Promise<import("./mod").HookReply>}
 */
async function ask($, event, fields, env) {
  try {
    const stdin = JSON.stringify({ session_id: await $.session.id(), ...fields });
    const argv = [`${$.plugin.root}/bin/rotate`, "hook", "claude", event];
    /** @type {import("./mod").HookReply} */
    const reply = JSON.parse((await $.process.run(argv, { stdin, env, timeoutMs: 10_000 })).stdout || "{}");
    // The host puts the plugin's name before the line.
    if (reply.systemMessage) $.ui.log(reply.systemMessage.replace(/^rotate: /, ""));
    return reply;
  } catch {
    return {};
  }
}

/**
 * The swap that the binary has ordered. It is set for as long as the host's limits are overridden. `overtakenBy` is a
 * message that has reached the old context since.
 * @type {{ messages: string[], overtakenBy?: string } | undefined}
 */
let swap;
/**
 * Set while the host finishes a compaction that is a swap. It has the host's notes from the old context.
 * @type {import("./mod").HookReply | undefined}
 */
let swapped;
/**
 * The host's notes that the present context began with, and that the host has yet to repeat.
 * @type {import("./mod").Note[]}
 */
let restated = [];
/** A handler that is waiting when the user presses Esc still runs to its end. This count tells it of that. */
let turnsEnded = 0;
/** The host's compaction point is wrong until the first reply, so it is read after each turn's first tool calls. */
let reportedThisTurn = false;
/**
 * As of the last tool calls. A compaction does not name it.
 * @type {string | undefined}
 */
let permissionMode;
/** Likewise. */
let transcript = "";
/** @type {Promise<unknown>} */
let lastStep = Promise.resolve();

/**
 * Handlers run side by side. So whatever reads or changes the host's limits waits here for the step before it.
 * @template Result
 * @param {() => Promise<Result>} step
 */
function inOrder(step) {
  const result = lastStep.then(step);
  lastStep = result.catch(() => {});
  return result;
}

/**
 * Lets the hooks know whether auto-compaction is on, and returns the size at which it starts. During a swap that size
 * is not the user's, so there is no result.
 * @param {Engine} $
 */
function readCompaction($) {
  return inOrder(async () => {
    if (swap) return undefined;
    const breakdown = (await $.session.usage({ breakdown: "summary" }).catch(() => undefined))?.context.breakdown;
    await $.env.set("CLAUDE_ROTATE_COMPACTS", breakdown?.isAutoCompactEnabled ? "1" : undefined);
    return { auto_compact_threshold: breakdown?.autoCompactThreshold };
  });
}

/** @param {Engine} $ */
async function reportCompactionPoint($) {
  const report = await readCompaction($);
  if (report) await ask($, "ModUsage", report);
}

/**
 * Has the host compact before its next request. With some models the percentage counts only once a window is set too.
 * The user's own values wait in another variable, which the binary reads meanwhile.
 * @param {Engine} $
 */
async function forceCompaction($) {
  const users = {
    CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"),
    CLAUDE_CODE_AUTO_COMPACT_WINDOW: await $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
  };
  await $.env.set("CLAUDE_ROTATE_USERS_LIMITS", JSON.stringify(users));
  await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "1000000");
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "0.001");
}

/** @param {Engine} $ */
async function restoreCompaction($) {
  const kept = await $.env.get("CLAUDE_ROTATE_USERS_LIMITS");
  if (kept === undefined) return;
  /** @type {Record<string, string | undefined>} */
  const users = JSON.parse(kept);
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", users.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE);
  await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", users.CLAUDE_CODE_AUTO_COMPACT_WINDOW);
  await $.env.set("CLAUDE_ROTATE_USERS_LIMITS", undefined);
}

/**
 * @param {Engine} $
 * @param {string[]} messages
 * @param {number} turn The count of ended turns when the swap was asked for.
 */
function beginSwap($, messages, turn) {
  return inOrder(async () => {
    if (turn !== turnsEnded) return;
    swap = { messages };
    await restoreCompaction($);
    await forceCompaction($);
  });
}

/**
 * Puts the user's limits back, and returns the swap that was under way.
 * @param {Engine} $
 */
function endSwap($) {
  return inOrder(async () => {
    await restoreCompaction($);
    const ordered = swap;
    swap = undefined;
    return ordered;
  });
}

/**
 * Only a handover's file is worth starting the binary for.
 * @param {import("./mod").ToolInput | undefined} input
 */
function namesHandover(input) {
  return String(input?.file_path ?? input?.command).includes("handover-");
}

/**
 * @param {string} text
 * @returns {import("./mod").Message}
 */
function userMessage(text) {
  return { role: "user", text, toolUses: [] };
}

/**
 * @param {import("./mod").ClassicResult} result
 * @param {string[]} context
 */
function withContext(result, context) {
  return { ...result, additionalContext: [...(result.additionalContext ?? []), ...context] };
}

/**
 * A list that came in several notes has the same lines as the whole list, in another order.
 * @param {string} text
 */
function linesOf(text) {
  return [...new Set(text.split("\n").filter(Boolean))].sort().join("\n");
}

/** @param {import("./mod").HookReply} reply */
function isApproved(reply) {
  return reply.hookSpecificOutput?.decision?.behavior === "allow";
}

/** @param {import("./mod").On} on */
function registerSwap(on) {
  // Each handler that a tool call reaches costs the host a round trip to the mod's thread, so there is only this one.
  on("classic.PostToolBatch", async ($, e, next) => {
    if (e.agent_id !== undefined) return next(e);
    const turn = turnsEnded;
    permissionMode = e.permission_mode;
    transcript = e.transcript_path;
    // The old context has made more calls, so the host did not compact.
    if (swap) await endSwap($);
    if (!reportedThisTurn) {
      reportedThisTurn = true;
      await reportCompactionPoint($);
    }
    const result = await next(e);
    if (!e.tool_calls.some((call) => namesHandover(call.tool_input))) return result;
    const reply = await ask($, "ModCallsDone", { tool_calls: e.tool_calls, permission_mode: e.permission_mode });
    if (reply.swap !== undefined) await beginSwap($, reply.swap, turn);
    const context = reply.hookSpecificOutput?.additionalContext;
    return context ? withContext(result, [context]) : result;
  });

  // What the user types in mid-turn, and a background task's report, are not among the messages that a compaction is
  // shown. A swap would drop them unseen.
  on("session.append", { message: { name: "queued_command" } }, (_, e, next) => {
    if (swap && e.agentId === undefined) swap.overtakenBy = JSON.stringify(e.message.content);
    return next(e);
  });

  on("session.compact", async ($, e, next) => {
    if (!swap) {
      if (e.trigger !== "precompute" || e.agentId !== undefined) return next(e);
      const reply = await ask($, "ModEarlySummary", { permission_mode: permissionMode });
      const isDeclined = reply.hookSpecificOutput?.permissionDecision === "deny";
      return isDeclined ? { skip: "rotate will replace the context" } : next(e);
    }
    // The override would have a running subagent compact too.
    if (e.agentId !== undefined || e.trigger === "precompute") return { skip: "rotate is replacing the main context" };
    const turn = turnsEnded;
    const ordered = await endSwap($);
    if (!ordered) return next(e);
    if (ordered.overtakenBy !== undefined) {
      await ask($, "ModOvertaken", { prompt: ordered.overtakenBy });
      return { skip: "a new message came first" };
    }
    // The host runs the user's PreCompact hooks, and then finds too little to summarise, so it calls no model. A hook
    // that blocks objects to a summary, and none is made. A message that is typed meanwhile follows the delivery.
    await next({ ...e, messages: [userMessage("Nothing to summarise.")] }).catch(() => {});
    const notes = await ask($, "ModNotes", { transcript_path: transcript });
    const reply = await ask($, "ModAboutToSwap", {});
    if (!isApproved(reply) || turn !== turnsEnded) return { skip: "the rotation was called off" };
    swapped = notes;
    return { messages: ordered.messages.map(userMessage) };
  });

  on("classic.SessionStart", async ($, e, next) => {
    if (e.agent_id !== undefined) return next(e);
    restated = swapped?.notes ?? [];
    if (!swapped) return next(e);
    const context = swapped.context ?? [];
    swapped = undefined;
    await ask($, "ModSwapped", {});
    return withContext(await next(e), context);
  });

  // This leaves out the reminders, which can come with every call.
  const hostsNote = { type: /^(?!output_style$|.*_reminder$)/, origin: { kind: "engine" } };
  // After a swap, the host sends its notes again with the second request.
  on("prompt.attachment", hostsNote, async (_, e, next) => {
    const note = await next(e);
    if (e.agentId !== undefined) return note;
    const isRepeat = restated.some(({ type, text }) => type === e.type && linesOf(text) === linesOf(note.text ?? ""));
    // A later note of this type tells of a change. But each folder's rules come by themselves.
    if (e.type !== "nested_memory") restated = restated.filter(({ type }) => type !== e.type);
    return isRepeat ? { text: null } : note;
  });

  const delivery = /^\[rotate\] This message is from rotate, not from the user\./;
  on("ui.render", { component: "UserMessage", props: { text: delivery, isExpanded: false } }, (_, e, next) =>
    next({ ...e, props: { ...e.props, text: "[rotate] The handover has replaced the context (ctrl+o shows it)." } }),
  );
}

/**
 * Carries out the binary's orders for the session whose turn has ended, until there are none.
 * @param {Engine} $
 * @param {string} session_id
 */
async function obey($, session_id) {
  const reply = await ask($, "ModClear", { session_id, has_draft: (await $.prompt.read()).text !== "" });
  if (reply.order === "clear") await $.command.run({ command: "clear", args: "" });
  if (reply.order === "prompt") await $.prompt.submit({ text: reply.text });
  else if (reply.order === "goal") await $.command.run({ command: "goal", args: reply.text });
  else if (reply.order) $.clock.after(reply.order === "wait" ? 100 : 0, () => obey($, session_id));
}

/**
 * The binary's answer to `/rotate …`. If there is none, it has changed nothing, and the hooks take the command.
 * @param {Engine} $
 * @param {string} args
 */
async function answerTo($, args) {
  try {
    const transcript_path = (await $.session.info()).transcriptPath || undefined;
    const fields = { prompt: `/rotate ${args}`, cwd: await $.session.cwd(), transcript_path };
    return (await ask($, "ModCommand", fields, await $.process.hookEnv())).reason;
  } catch {
    // An older host lacks some of these calls.
    return undefined;
  }
}

/**
 * The commands that the binary was given while they waited for the turn's end, oldest first.
 * @type {{ args: string, answer: Promise<string | undefined> }[]}
 */
let earlyCommands = [];
/** What was last in the input box, if it starts with a slash. */
let draft = "";

/**
 * What follows `/rotate` in a line. There is no result for any other line.
 * @param {string} line
 */
function argumentsOf(line) {
  return /^\/rotate(?::rotate)?\s(.*)$/s.exec(line)?.[1].trim();
}

/**
 * The host keeps a skill's command until the turn ends, and lets no mod register another under that name. All that it
 * does meanwhile is draw the line, and it draws every waiting line again and again. So a line counts when it is first
 * drawn after it was in the input box.
 * @param {import("./mod").On} on
 */
function registerEarlyCommands(on) {
  // The input box waits for this handler, so the keys of an ordinary prompt do not reach it.
  on("prompt.edit", { text: /^(\/|$)/ }, async (_, e, next) => {
    const box = await next(e);
    draft = box.text;
    return box;
  });

  on("prompt.change", (_, e, next) => {
    if (e.origin.kind !== "clear") draft = e.text;
    // The user has taken the waiting lines back into the input box.
    if (e.origin.kind === "engine") earlyCommands = earlyCommands.filter(({ args }) => !e.text.includes(args));
    return next(e);
  });

  const typedCommand = { text: /^\/rotate/, origin: { kind: "composer" } };
  on("ui.render", { component: "UserMessage", props: typedCommand }, ($, e, next) => {
    const args = argumentsOf(e.props.text);
    // The placeholder is a line that the host runs at once.
    if (args && args === argumentsOf(draft) && e.requestId !== "placeholder") {
      draft = "";
      earlyCommands.push({ args, answer: showAnswerTo($, args) });
    }
    return next(e);
  });
}

/**
 * @param {Engine} $
 * @param {string} args
 */
async function showAnswerTo($, args) {
  const text = await answerTo($, args);
  // A log line cannot hold a line end.
  for (const line of text?.split("\n").filter(Boolean) ?? []) $.ui.log(line);
  return text;
}

/** @param {import("./mod").On} on */
function registerCommands(on) {
  // The terminal, Remote Control, and `-p` or an editor.
  const typedIn = ["composer", "bridge", "sdk"];

  on("command.run", { command: "rotate:rotate", origin: { kind: typedIn } }, async ($, e, next) => {
    const index = earlyCommands.findIndex(({ args }) => args === e.args.trim());
    const isAnswered = index >= 0 && (await earlyCommands.splice(index, 1)[0].answer) !== undefined;
    const text = isAnswered ? "That was answered when you typed it." : await answerTo($, e.args);
    return text === undefined ? next(e) : { text, isTextDisplayOnly: true };
  });

  // The agent can schedule a prompt, and the hooks cannot tell that from a typed one.
  on("prompt.submit", { text: /^[\s\x85]*\/rotate(:rotate)?([\s\x85]|$)/ }, (_, e, next) =>
    typedIn.includes(e.origin.kind) ? next(e) : { drop: "/rotate counts only when you type it." },
  );

  // The host draws a command's output as Markdown, which would drop signs from pins and paths.
  on("ui.render", { component: "CommandOutput", props: { command: "rotate:rotate" } }, (_, e, next) => {
    // The plugin's name, which the host puts first, would shift a table's first row.
    const text = e.props.text.replace(/^rotate: /, "");
    let fence = "```";
    while (text.includes(fence)) fence += "`";
    return next({ ...e, props: { ...e.props, text: `${fence}\n${text}\n${fence}` } });
  });
}

/**
 * Offers the agent the search. Returns the tool's name, unless the user's rules have taken it out.
 * @param {Engine} $
 */
async function offerSearch($) {
  const { tool } = await $.tool.register({
    name: "rotate_search",
    description: "Find literal text in your earlier contexts, or read the item at an address.",
    inputSchema: { type: "object", properties: { query: { type: "string" }, at: { type: "string" } } },
    isDeferred: false,
    isReadOnly: true,
  });
  return (await $.tool.list()).find(({ name }) => name === tool)?.name;
}

/** @param {import("./mod").On} on */
function registerSearch(on) {
  // An answer at this point comes before the permission check and the command hooks.
  on("tool.call", { tool: ["mcp__rotate__rotate_search", "rotate_search"] }, async ($, e) => {
    const { answer } = await ask($, "search", { query: String(e.query ?? ""), at: String(e.at ?? "") });
    return answer === undefined ? { deny: "rotate gave no answer." } : { result: answer };
  });
}

/** @param {import("./mod").On} on */
export function register(on) {
  registerSearch(on);
  registerSwap(on);
  registerCommands(on);
  registerEarlyCommands(on);

  on("session.start", async ($, e, next) => {
    await $.env.set("CLAUDE_ROTATE_MOD", "1");
    await $.env.set("CLAUDE_ROTATE_SEARCH_TOOL", await offerSearch($).catch(() => undefined));
    await endSwap($);
    await readCompaction($);
    return next(e);
  });

  on("session.measure", async ($, e, next) => {
    reportedThisTurn = false;
    await reportCompactionPoint($);
    return next(e);
  });

  // The host writes nothing to the transcript at a rewind. Logging a line adds a row, and that row's parent shows where
  // the rewind went. The event is matched by a pattern, because a host that does not know its name would refuse the
  // whole mod.
  on("session.*", { id: /./ }, async ($, e, next) => {
    const isRewind = next.event === "session.load" && e.id === (await $.session.id());
    const loaded = await next(e);
    if (isRewind && loaded.id === e.id) {
      restated = [];
      // The binary searches for the second message word for word, so do not change it.
      $.ui.log(e.messages?.length ? "the rewound turns no longer count." : "none of the earlier turns count any more.");
    }
    return loaded;
  });

  // The host shows nothing of what a command hook answers to this.
  on("classic.StopFailure", async ($, e, next) => {
    if (e.agent_id === undefined) await ask($, "ModStopFailure", { error_details: e.error_details });
    return next(e);
  });

  on("turn.complete", async ($, e, next) => {
    const session_id = await $.session.id();
    if (e.agentId === undefined) {
      turnsEnded += 1;
      swapped = undefined;
      // Esc before the first reply takes the notes out of the context.
      if (e.reason === "aborted") restated = [];
      await endSwap($);
      // This has to reach the binary before the user's next prompt does.
      if (e.reason === "aborted") await ask($, "ModInterrupted", {});
      $.clock.after(100, () => obey($, session_id));
    }
    return next(e);
  });

  // Other mods raise this too, at any time, so it must not be taken for a call of the agent's.
  on("tool.check", { tool: ["Write", "Edit", "MultiEdit"] }, async ($, e, next) => {
    const verdict = await next(e);
    if (verdict.decision !== "ask" || !namesHandover(e.input)) return verdict;
    const fields = { tool_name: e.tool, tool_input: { file_path: e.input?.file_path }, agent_id: e.agentId };
    const reply = await ask($, "PermissionRequest", fields);
    return isApproved(reply) ? { decision: "allow" } : verdict;
  });
}
