// The part of Claude Code's mod API that register.js uses, for the type checker.

export interface Engine {
  plugin: { root: string };
  clock: { after(ms: number, run: () => unknown): unknown };
  command: { run(command: { command: string; args: string }): Promise<unknown> };
  prompt: { read(): Promise<{ text: string }>; submit(prompt: { text: string }): Promise<unknown> };
  tool: { register(spec: object): Promise<{ tool: string }>; list(): Promise<{ name: string }[]> };
  ui: { log(text: string): void };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<unknown>;
  };
  process: {
    run(
      argv: string[],
      init: { stdin: string; env?: Record<string, string>; timeoutMs: number },
    ): Promise<{ stdout: string }>;
    hookEnv(): Promise<Record<string, string>>;
  };
  session: {
    cwd(): Promise<string>;
    info(): Promise<{ transcriptPath: string }>;
    id(): Promise<string>;
    usage(options: { breakdown: "summary" }): Promise<{ context: { breakdown?: Breakdown } }>;
  };
}

interface Breakdown {
  autoCompactThreshold?: number;
  isAutoCompactEnabled: boolean;
}

export interface ToolInput {
  file_path?: string;
  command?: string;
}

export interface Message {
  role: "user";
  text: string;
  toolUses: [];
}

/** Something that the host tells the model by itself. */
export interface Note {
  type: string;
  text: string;
}

export interface ClassicResult {
  additionalContext?: string[];
}

interface Events {
  "classic.PostToolBatch": {
    input: {
      agent_id?: string;
      permission_mode?: string;
      transcript_path: string;
      tool_calls: { tool_input?: ToolInput }[];
    };
    result: ClassicResult;
  };
  "classic.SessionStart": { input: { agent_id?: string }; result: ClassicResult };
  "classic.StopFailure": { input: { agent_id?: string; error_details?: string }; result: object };
  "command.run": { input: { args: string }; result: { text?: string; isTextDisplayOnly?: true } };
  "prompt.attachment": { input: Note & { agentId?: string }; result: { text: string | null } };
  "prompt.change": { input: { text: string; origin: { kind: string } }; result: object };
  "prompt.edit": { input: object; result: { text: string } };
  "prompt.submit": { input: { origin: { kind: string } }; result: { drop?: string } };
  "session.append": { input: { agentId?: string; message: { content: unknown } }; result: object };
  "session.compact": {
    input: { agentId?: string; trigger: "manual" | "auto" | "plugin" | "precompute"; messages: Message[] };
    result: { skip: string } | { messages: Message[] };
  };
  "ui.render": { input: { requestId: string; props: { text: string } }; result: object };
  "session.start": { input: object; result: object };
  "session.measure": { input: object; result: object };
  "session.*": { input: { id?: string; messages?: unknown[] }; result: { id?: string } };
  "turn.complete": { input: { agentId?: string; reason: string }; result: object };
  "tool.call": { input: { query?: unknown; at?: unknown }; result: { result: string } | { deny: string } };
  "tool.check": {
    input: { tool: string; input?: ToolInput; agentId?: string };
    result: { decision: "allow" | "ask" | "deny" };
  };
}

type Next<Name extends keyof Events> = ((e: Events[Name]["input"]) => Promise<Events[Name]["result"]>) & {
  event: string;
};

type Handler<Name extends keyof Events> = (
  $: Engine,
  e: Events[Name]["input"],
  next: Next<Name>,
) => Events[Name]["result"] | Promise<Events[Name]["result"]>;

export interface On {
  <Name extends keyof Events>(name: Name, handler: Handler<Name>): void;
  <Name extends keyof Events>(name: Name, fields: object, handler: Handler<Name>): void;
}

/** What `rotate hook claude …` prints. */
export type HookReply = ({ order?: "clear" | "wait" } | { order: "prompt" | "goal"; text: string }) & {
  systemMessage?: string;
  reason?: string;
  answer?: string;
  swap?: string[];
  notes?: Note[];
  context?: string[];
  hookSpecificOutput?: { additionalContext?: string; permissionDecision?: string; decision?: { behavior: string } };
};
