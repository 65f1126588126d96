// The parts of Node and of Copilot's extension API that extension.mjs uses, for the type checker.

/** A line that `rotate hook copilot …` prints. One with a `message` is for the user, and the answer comes last. */
interface HookLine {
  message?: string;
  swap?: string;
  answer?: string;
  additionalContext?: string;
  permissionDecisionReason?: string;
  responseContent?: string;
  isAnswered?: boolean;
  allowsMcpInstructions?: boolean;
}

interface ToolRequest {
  toolCallId: string;
  name: string;
}

type ToolHandler = (
  args: { text?: unknown; query?: unknown; at?: unknown } | undefined,
  invocation: { toolCallId: string; agentId?: string },
) => Promise<string | { resultType: "failure"; textResultForLlm: string }>;

declare module "@github/copilot-sdk/extension" {
  interface Tool {
    name: string;
    description: string;
    parameters: object;
    isTerminal?: boolean;
    defer: "never";
    handler: ToolHandler;
  }

  type Listener<Data> = (event: { agentId?: string; timestamp: string; data: Data }) => void;

  interface PendingMessages {
    items: unknown[];
    steeringMessages: string[];
    /** How many of the first steering messages have reached the agent. */
    inFlightSteeringCount?: number;
  }

  interface Session {
    log(message: string): Promise<void>;
    on(name: "assistant.message", run: Listener<{ toolRequests?: ToolRequest[] }>): void;
    on(name: "user.message", run: Listener<{ content: string; delivery?: string; source?: string }>): void;
    on(name: "skill.invoked", run: Listener<{ name: string; trigger?: string }>): void;
    on(name: "session.tools_updated" | "subagent.selected" | "pending_messages.modified", run: () => void): void;
    rpc: {
      history: { clearContext(request: { prompt: string }): Promise<unknown> };
      options: { update(request: { allowAllMcpServerInstructions: boolean }): Promise<unknown> };
      queue: { pendingItems(): Promise<PendingMessages>; removeMostRecent(): Promise<{ removed: boolean }> };
      workspaces: { addSummary(request: { title: string; content: string }): Promise<unknown> };
      tools: { getCurrentMetadata(): Promise<{ tools: { name: string }[] | null }> };
    };
  }

  export function joinSession(config: { tools: Tool[] }): Promise<Session>;
}

declare module "node:child_process" {
  interface Input {
    on(name: "error", run: (error: Error) => void): Input;
    end(text: string): void;
  }

  export function execFile(
    program: string,
    args: string[],
    limits: { timeout: number; maxBuffer: number },
    done: (error: Error | null, stdout: string) => void,
  ): { stdin: Input };
}

declare module "node:process" {
  const process: { platform: string; pid: number; ppid: number; env: Record<string, string | undefined>; cwd(): string };
  export default process;
}

declare module "node:url" {
  export const URL: typeof globalThis.URL;
  export function fileURLToPath(url: URL): string;
}
