// @ts-check
// The Claude Code mod. It does four things that command hooks cannot: it tells the binary where the host really
// compacts, lets the binary approve the handover's write in modes that raise no PermissionRequest, makes a rewind
// visible in the transcript, and runs /clear. All decisions are made by the binary.

/** @typedef {import("./mod").Engine} Engine */

/**
 * Calls the hook entry and returns its reply. A missing or broken binary must not disturb the host.
 * @param {Engine} $
 * @param {string} event
 * @param {object} fields
 * @returns {Promise<import("./mod").HookReply>}
 */
async function ask($, event, fields) {
  try {
    const stdin = JSON.stringify({ session_id: await $.session.id(), ...fields });
    const argv = [`${$.plugin.root}/bin/rotate`, "hook", "claude", event];
    return JSON.parse((await $.process.run(argv, { stdin, timeoutMs: 10_000 })).stdout || "{}");
  } catch {
    return {};
  }
}

/** @param {Engine} $ */
async function reportCompactionPoint($) {
  const usage = await $.session.usage({ breakdown: "summary" }).catch(() => undefined);
  await ask($, "ModUsage", { auto_compact_threshold: usage?.context.breakdown?.autoCompactThreshold });
}

/**
 * Carries out the binary's orders for the session whose turn has ended, until there are none.
 * @param {Engine} $
 * @param {string} session_id
 */
async function obey($, session_id) {
  const reply = await ask($, "ModClear", { session_id, has_draft: (await $.prompt.read()).text !== "" });
  if (reply.systemMessage) $.ui.log(reply.systemMessage);
  if (reply.order === "clear") await $.command.run({ command: "clear", args: "" });
  if (reply.order === "prompt") await $.prompt.submit({ text: reply.text });
  else if (reply.order) $.clock.after(reply.order === "wait" ? 100 : 0, () => obey($, session_id));
}

/** @param {import("./mod").On} on */
export function register(on) {
  // The host's compaction point is wrong until the first reply, so it is read at each turn's first tool call.
  let reportedThisTurn = false;

  on("session.start", async ($, e, next) => {
    await $.env.set("CLAUDE_ROTATE_MOD", "1");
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
      // The binary searches for the second message word for word, so do not change it.
      $.ui.log(e.messages?.length ? "the rewound turns no longer count." : "none of the earlier turns count any more.");
    }
    return loaded;
  });

  on("turn.complete", async ($, e, next) => {
    const session_id = await $.session.id();
    if (e.agentId === undefined) $.clock.after(100, () => obey($, session_id));
    return next(e);
  });

  on("tool.check", async ($, e, next) => {
    if (!reportedThisTurn) {
      reportedThisTurn = true;
      await reportCompactionPoint($);
    }
    const verdict = await next(e);
    // Only a handover's file is worth starting the binary for.
    if (verdict.decision !== "ask" || !e.input?.file_path?.includes("handover-")) return verdict;
    const fields = { tool_name: e.tool, tool_input: { file_path: e.input.file_path }, agent_id: e.agentId };
    const reply = await ask($, "PermissionRequest", fields);
    return reply.hookSpecificOutput?.decision?.behavior === "allow" ? { decision: "allow" } : verdict;
  });
}
