// The part of Claude Code's mod API that register.js uses, for the type checker.

export interface Engine {
  plugin: { root: string };
  env: { set(name: string, value: string): Promise<void> };
  process: { run(argv: string[], init: { stdin: string; timeoutMs: number }): Promise<{ stdout: string }> };
  session: {
    id(): Promise<string>;
    usage(options: { breakdown: "summary" }): Promise<{ context: { breakdown?: { autoCompactThreshold?: number } } }>;
  };
}

interface Events {
  "session.start": { input: object; result: object };
  "session.measure": { input: object; result: object };
  "tool.check": {
    input: { tool: string; input?: { file_path?: string }; agentId?: string };
    result: { decision: "allow" | "ask" | "deny" };
  };
}

type Next<Name extends keyof Events> = (e: Events[Name]["input"]) => Promise<Events[Name]["result"]>;

export type On = <Name extends keyof Events>(
  name: Name,
  handler: ($: Engine, e: Events[Name]["input"], next: Next<Name>) => Promise<Events[Name]["result"]>,
) => void;

/** What `rotate hook claude …` prints. */
export interface HookReply {
  hookSpecificOutput?: { decision?: { behavior: string } };
}
