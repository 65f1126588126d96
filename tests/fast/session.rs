//! Plays a host's part in one session: recorded payloads, a transcript, and the hook entries in the host's order.

use std::fs::{self, File};
use std::io::Write;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::messages::{Message, assert_says};
use crate::notes;
use crate::sandbox::{Host, Sandbox, contents, join, run, set_modified, write};

const TRANSFORMED_PROMPT: &str = "A prompt, with another plugin's text.";

pub struct Session<'a> {
    pub sandbox: &'a Sandbox,
    pub id: String,
    /// What came back when the session started.
    pub opening: Said,
    /// Fields laid over every payload.
    pub overrides: Value,
    pub print_mode: bool,
    launched_in: Option<PathBuf>,
    terminal: u32,
}

/// A hook's output, whichever host it was written for.
#[derive(Debug, Default, PartialEq)]
pub struct Said {
    pub user: String,
    pub agent: String,
    /// One for each hook call that gave one.
    pub verdicts: Vec<Verdict>,
}

/// What a hook has the host do.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    Deny(String),
    /// Keeps the turn going, with this as the agent's next instruction.
    HoldBack(String),
    /// Shown to the user in place of a call to the model.
    Answer(String),
    Approve,
    Order(Order),
    /// The text that replaces the context.
    Swap(String),
}

/// What the mod is told to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Wait,
    Clear,
    Prompt(Message),
}

impl Verdict {
    fn parse(event: &str, line: &Value) -> Option<Self> {
        let inner = &line["hookSpecificOutput"];
        let field = |name: &str| line[name].as_str().or(inner[name].as_str()).map(str::to_owned);
        if let Some(text) = field("permissionDecisionReason") {
            assert_eq!(field("permissionDecision").unwrap(), "deny");
            return Some(Self::Deny(text));
        }
        if let Some(text) = field("reason") {
            // Claude Code has one form for both: it blocks the stop, or it blocks the prompt.
            assert_eq!(line["decision"], "block");
            return Some(if event.ends_with("Stop") { Self::HoldBack(text) } else { Self::Answer(text) });
        }
        if let Some(text) = field("responseContent") {
            return Some(Self::Answer(text));
        }
        if line["behavior"] == "allow" || inner["decision"]["behavior"] == "allow" {
            return Some(Self::Approve);
        }
        if let Some(text) = line["swap"][0].as_str().or(line["swap"].as_str()) {
            return Some(Self::Swap(text.to_owned()));
        }
        let is_sent = |prompt: &Message| line["text"] == prompt.to_string();
        Some(Self::Order(match line["order"].as_str()? {
            "wait" => Order::Wait,
            "clear" => Order::Clear,
            "prompt" => {
                Order::Prompt([Message::ContinuePrompt, Message::WaitPrompt].into_iter().find(is_sent).unwrap())
            }
            other => panic!("an unknown order: {other}"),
        }))
    }
}

impl Said {
    pub fn parse(event: &str, stdout: &str) -> Self {
        let lines = stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.fold(Self::default(), |said, line| {
            let inner = &line["hookSpecificOutput"];
            let field = |names: &[&str]| {
                let found = names.iter().find_map(|name| line[name].as_str().or(inner[name].as_str()));
                found.map_or_else(String::new, |text| format!("{text}\n"))
            };
            let verdict = Verdict::parse(event, &line);
            said.and(Self {
                user: field(&["systemMessage", "message"]),
                agent: field(&["additionalContext"]) + &appended_to_prompt(&line),
                verdicts: Vec::from_iter(verdict),
            })
        })
    }

    pub fn and(self, next: Self) -> Self {
        Self {
            user: self.user + &next.user,
            agent: self.agent + &next.agent,
            verdicts: self.verdicts.into_iter().chain(next.verdicts).collect(),
        }
    }

    #[track_caller]
    pub fn denial(&self) -> &str {
        let [Verdict::Deny(text)] = &self.verdicts[..] else { panic!("not one denial: {self:?}") };
        text
    }

    #[track_caller]
    pub fn hold_back(&self) -> &str {
        let [Verdict::HoldBack(text)] = &self.verdicts[..] else { panic!("not one hold-back: {self:?}") };
        text
    }

    #[track_caller]
    pub fn answer(&self) -> &str {
        let [Verdict::Answer(text)] = &self.verdicts[..] else { panic!("not one answer: {self:?}") };
        text
    }

    #[track_caller]
    pub fn order(&self) -> Option<Order> {
        match self.verdicts[..] {
            [] => None,
            [Verdict::Order(order)] => Some(order),
            _ => panic!("not one order: {self:?}"),
        }
    }

    pub fn is_denied(&self) -> bool {
        matches!(self.verdicts[..], [Verdict::Deny(_)])
    }

    pub fn is_answered(&self) -> bool {
        matches!(self.verdicts[..], [Verdict::Answer(_)])
    }

    pub fn is_approved(&self) -> bool {
        self.verdicts == [Verdict::Approve]
    }

    /// The host goes on as it would without rotate.
    #[track_caller]
    pub fn assert_no_verdict(&self) {
        assert_eq!(self.verdicts, []);
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(self, &Self::default());
    }

    pub fn delivered(&self) -> Vec<String> {
        notes::delivered(&self.agent)
    }
}

/// What rotate has added to Copilot's prompt, all of which it has to keep.
fn appended_to_prompt(line: &Value) -> String {
    let Some(prompt) = line["modifiedTransformedPrompt"].as_str() else { return String::new() };
    let added = prompt.strip_prefix(TRANSFORMED_PROMPT).unwrap().strip_prefix("\n\n<system_reminder>\n").unwrap();
    added.strip_suffix("</system_reminder>").unwrap().to_owned()
}

impl Sandbox {
    /// Makes all stored words old enough to go, and prunes them.
    pub fn prune_words(&self) {
        let long_ago = SystemTime::now() - Duration::from_hours(8 * 24);
        for file in contents(&self.state().join("words")).keys() {
            set_modified(file, long_ago).unwrap();
        }
        self.sweep();
    }

    /// Does what a day's first launch starts in the background.
    pub fn sweep(&self) {
        let run = self.rotate(&["sweep"]);
        assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    }

    /// Makes the next launch the first of its day.
    pub fn let_a_day_pass(&self) {
        let stamp = self.state().join("swept");
        let mut swept: Value = serde_json::from_slice(&fs::read(&stamp).unwrap()).unwrap();
        swept["record"]["at"] = 0.into();
        write(&stamp, swept.to_string());
    }

    /// A recorded file, with its paths moved into this sandbox.
    pub fn recorded(&self, file: &str) -> String {
        let text = self.host.recorded(file);
        let mut pieces = text.split("/home/user");
        let start = pieces.next().unwrap().to_owned();
        pieces.fold(start, |text, piece| {
            let (folder, piece) =
                piece.strip_prefix("/project").map_or((&self.home, piece), |rest| (&self.project, rest));
            let after = piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "/._-".contains(c));
            let path =
                format!("{}{}", folder.display(), piece[..piece.len() - after.len()].replace('/', MAIN_SEPARATOR_STR));
            text + &if file.contains(".json") { path.replace('\\', r"\\") } else { path } + after
        })
    }

    pub fn launch(&self) -> Session<'_> {
        self.unstarted(self.new_terminal()).started("SessionStart-startup")
    }

    pub fn unstarted(&self, terminal: u32) -> Session<'_> {
        static NEXT: AtomicU32 = AtomicU32::new(0xa000_0000);
        let id = format!("{:x}-7e92-4299-aba4-089b3d113344", NEXT.fetch_add(1, Ordering::SeqCst));
        Session {
            sandbox: self,
            id,
            opening: Said::default(),
            overrides: json!({}),
            print_mode: false,
            launched_in: None,
            terminal,
        }
    }
}

impl<'a> Session<'a> {
    pub fn host(&self) -> Host {
        self.sandbox.host
    }

    pub fn path(&self) -> PathBuf {
        join(&self.sandbox.project, &format!(".claude/rotation/handover-{}.md", self.id))
    }

    pub fn record(&self) -> PathBuf {
        join(&self.sandbox.state(), &format!("sessions/{}.json", self.id))
    }

    pub fn transcript(&self) -> PathBuf {
        let claude = format!(".claude/projects/p/{}.jsonl", self.id);
        join(&self.sandbox.home, &self.host().pick(claude, format!(".copilot/session-state/{}/events.jsonl", self.id)))
    }

    pub fn status(&self) -> Value {
        self.sandbox.rotate(&["status", &self.id, "--json"]).json()
    }

    /// A recorded file, moved into this session.
    pub fn recorded(&self, file: &str) -> String {
        self.sandbox.recorded(file).replace("5f0c2a1e-7b3d-4c69-9a42-0d8e6f1b2c73", &self.id)
    }

    /// A recorded payload, moved into this session.
    pub fn payload(&self, recording: &str, fields: Value) -> Value {
        let mut payload: Value = serde_json::from_str(&self.host().recorded(&format!("{recording}.json"))).unwrap();
        payload["cwd"] = json!(self.sandbox.project);
        let own = match self.host() {
            Host::Claude => json!({ "session_id": self.id, "transcript_path": self.transcript() }),
            Host::Copilot if payload["parentAgentId"].is_string() => json!({ "parentAgentId": self.id }),
            Host::Copilot => json!({ "sessionId": self.id, "timestamp": Timestamp::now().as_millisecond() }),
        };
        for layer in [own, self.overrides.clone(), fields] {
            payload.as_object_mut().unwrap().extend(layer.as_object().unwrap().clone());
        }
        payload
    }

    /// Sends a recording to the event that its name starts with.
    pub fn send(&self, recording: &str, fields: Value) -> Said {
        self.hook(&[event_of(recording)], self.payload(recording, fields).to_string().as_bytes())
    }

    /// Sends a recording under strace with these options, and returns the trace.
    #[cfg(target_os = "linux")]
    pub fn trace(&self, recording: &str, options: &[&str]) -> String {
        let hook = self.hook_command(&[event_of(recording)]);
        let mut traced = crate::sandbox::wrapped(&hook, &[&["strace"], options].concat());
        run(&mut traced, self.payload(recording, json!({})).to_string().as_bytes()).stderr
    }

    pub fn hook_command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.command(&[&["hook", self.host().name()], args].concat());
        let terminal = self.terminal.to_string();
        match (self.host(), self.print_mode) {
            (Host::Claude, print) => command
                .env("CLAUDE_PID", terminal)
                .env("CLAUDE_PROJECT_DIR", self.launched_in.as_ref().unwrap_or(&self.sandbox.project))
                .env("CLAUDE_CODE_ENTRYPOINT", if print { "sdk-cli" } else { "cli" }),
            (Host::Copilot, false) => command.env("COPILOT_LOADER_PID", terminal),
            (Host::Copilot, true) => &mut command,
        };
        command
    }

    pub fn hook(&self, args: &[&str], payload: &[u8]) -> Said {
        let run = run(&mut self.hook_command(args), payload);
        assert_eq!((run.code, &*run.stderr), (Some(0), ""));
        let said = Said::parse(args[0], &run.stdout);
        assert!(self.host() == Host::Copilot || said.agent.trim_end().encode_utf16().count() <= 10_000);
        said
    }

    /// Runs the entries for these parts all at once, as Claude Code does.
    pub fn parts(&self, recording: &str, parts: std::ops::RangeInclusive<u32>) -> Said {
        let (event, payload) = (recording.split('-').next().unwrap(), &self.payload(recording, json!({})).to_string());
        std::thread::scope(|scope| {
            let run =
                |part: u32| scope.spawn(move || self.hook(&[event, "--part", &part.to_string()], payload.as_bytes()));
            let entries: Vec<_> = parts.rev().map(run).collect();
            entries.into_iter().map(|entry| entry.join().unwrap()).fold(Said::default(), Said::and)
        })
    }

    pub fn started(mut self, recording: &str) -> Self {
        if self.host() == Host::Claude {
            self.opening = self.parts(recording, 1..=if recording.ends_with("clear") { 8 } else { 1 });
        }
        self
    }

    /// The same session, opened in a new terminal.
    pub fn resumed_elsewhere(&self) -> Session<'a> {
        Session { id: self.id.clone(), ..self.sandbox.unstarted(self.sandbox.new_terminal()) }
            .started("SessionStart-resume")
    }

    /// `/clear`, with no prompt after it yet.
    pub fn cleared(&self) -> Session<'a> {
        self.unstarted_successor().started("SessionStart-clear")
    }

    pub fn unstarted_successor(&self) -> Session<'a> {
        self.send(self.host().pick("SessionEnd-clear", "sessionEnd.clear-or-exit"), json!({}));
        Session { print_mode: self.print_mode, ..self.sandbox.unstarted(self.terminal) }
    }

    /// `/clear` and a first prompt. `opening` holds all that was said up to the model's first request.
    pub fn clear(&self) -> Session<'a> {
        self.cleared().prompted()
    }

    pub fn prompted(mut self) -> Self {
        self.opening = std::mem::take(&mut self.opening).and(self.prompt("Go on"));
        self
    }

    pub fn prompt(&self, text: &str) -> Said {
        let said = self.send(self.host().pick("UserPromptSubmit", "userPromptSubmitted"), json!({ "prompt": text }));
        if self.host() == Host::Claude || said.is_answered() { said } else { said.and(self.transform_prompt()) }
    }

    /// Copilot's second hook on a prompt.
    pub fn transform_prompt(&self) -> Said {
        self.send("userPromptTransformed", json!({ "transformedPrompt": TRANSFORMED_PROMPT }))
    }

    /// `/rotate` with these arguments.
    pub fn command(&self, arguments: &str) -> Said {
        if self.host() == Host::Copilot {
            let recorded = self.payload("userPromptSubmitted.skill-appended-arguments", json!({}));
            return self.prompt(&recorded["prompt"].as_str().unwrap().replace(": write", &format!(": {arguments}")));
        }
        let said = self.prompt(&self.typed(arguments));
        if said.is_answered() { said } else { said.and(self.parts("UserPromptExpansion", 2..=8)) }
    }

    /// Returns `/rotate` with these arguments, after noting it in Claude Code's history, as typing it does.
    pub fn typed(&self, arguments: &str) -> String {
        let line = format!("/rotate {arguments}");
        let entry = json!({ "display": line, "timestamp": Timestamp::now().as_millisecond(), "sessionId": self.id });
        write(&self.sandbox.home.join(".claude/history.jsonl"), format!("{entry}\n"));
        line
    }

    fn tool(&self, [claude, copilot]: [&str; 2], fields: Value, act: impl FnOnce()) -> Said {
        let name = |claude_event, copilot_event| {
            self.host().pick(format!("{claude_event}-{claude}"), format!("{copilot_event}.{copilot}"))
        };
        let before = self.send(&name("PreToolUse", "preToolUse"), fields.clone());
        if before.is_denied() {
            return before;
        }
        act();
        before.and(self.send(&name("PostToolUse", "postToolUse"), fields))
    }

    pub fn read(&self) -> Said {
        self.send(self.host().pick("PreToolUse-Read", "preToolUse.view"), json!({}))
    }

    pub fn shell(&self) -> Said {
        self.shell_doing(|| ())
    }

    pub fn shell_doing(&self, act: impl FnOnce()) -> Said {
        self.tool(["Bash", "bash"], json!({}), act)
    }

    pub fn shell_command(&self, command: &str, act: impl FnOnce()) -> Said {
        self.tool(["Bash", "bash"], json!({ self.host().pick("tool_input", "toolArgs"): { "command": command } }), act)
    }

    pub fn shell_naming_the_handover(&self, act: impl FnOnce()) -> Said {
        self.tool(["Bash", "bash"], self.naming_its_handover(), act)
    }

    /// The payload fields of such a shell command.
    pub fn naming_its_handover(&self) -> Value {
        json!({ self.host().pick("tool_input", "toolArgs"): { "command": format!("./run '{}'", self.path().display()) } })
    }

    pub fn load_skill(&self) -> Said {
        self.tool(["Skill", "skill"], json!({}), || ())
    }

    pub fn subagent_shell(&self) -> Said {
        self.send(
            self.host().pick("PreToolUse-in-subagent", "preToolUse.subagent"),
            self.host().pick(json!({}), json!({ "toolName": "bash" })),
        )
    }

    pub fn write_to(&self, path: &Path, content: impl AsRef<[u8]>) -> Said {
        let fields =
            self.host().pick(json!({ "tool_input": { "file_path": path } }), json!({ "toolArgs": { "path": path } }));
        self.tool(["Write", "create"], fields, || write(path, content))
    }

    pub fn write(&self, content: impl AsRef<[u8]>) -> Said {
        self.write_to(&self.path(), content)
    }

    /// Gives the file a later time than all that has happened, however coarse the file system's clock is.
    pub fn touch_handover(&self) {
        let file = File::options().write(true).open(self.path()).unwrap();
        file.set_modified(file.metadata().unwrap().modified().unwrap() + Duration::from_secs(10)).unwrap();
    }

    /// A valid handover, written on command, and the end of that turn.
    pub fn hand_over(&self, goal: &str) {
        self.command("write");
        assert_says(&self.write(notes::note(goal)).agent, Message::Valid);
        self.stop();
    }

    pub fn is_approved(&self, path: &Path) -> bool {
        let (recording, field) =
            self.host().pick(("PermissionRequest-Write", "tool_input"), ("permissionRequest.write", "toolInput"));
        self.send(recording, json!({ field: { "file_path": path } })).is_approved()
    }

    pub fn stop(&self) -> Said {
        self.stop_with("Done.", false)
    }

    pub fn stop_with(&self, reply: &str, after_hold_back: bool) -> Said {
        if self.host() == Host::Claude {
            return self.send("Stop", json!({ "last_assistant_message": reply, "stop_hook_active": after_hold_back }));
        }
        let payload = self.payload("agentStop", json!({ "stop_hook_active": after_hold_back }));
        self.log(json!({ "type": "assistant.message", "data": { "content": reply } }));
        self.log(json!({ "type": "hook.start", "data": { "hookType": "agentStop" } }));
        self.hook(&["agentStop"], payload.to_string().as_bytes())
    }

    /// The host was started in this folder of the project.
    pub fn start_in(&mut self, subfolder: &str) {
        self.launched_in = Some(self.sandbox.project.join(subfolder));
        self.overrides["cwd"] = json!(self.launched_in);
    }

    pub fn enter_plan_mode(&mut self) {
        match self.host() {
            Host::Claude => self.overrides["permission_mode"] = "plan".into(),
            Host::Copilot => self.log(json!({ "type": "session.mode_changed", "data": { "newMode": "plan" } })),
        }
    }

    /// Records a model call of this size, in a window of 1M tokens.
    pub fn grow(&self, tokens: u64) -> &Self {
        self.log(self.usage_row(tokens));
        self
    }

    pub fn usage_row(&self, tokens: u64) -> Value {
        let (marker, field, count) = self.host().pick(
            ("\"type\":\"assistant\"", "/message/usage/cache_read_input_tokens", tokens.saturating_sub(1000)),
            ("\"session.usage_record\"", "/data/usage/inputTokens", tokens),
        );
        let recorded = self.host().recorded("compacted.jsonl");
        let mut row: Value =
            serde_json::from_str(recorded.lines().find(|line| line.contains(marker)).unwrap()).unwrap();
        *row.pointer_mut(field).unwrap() = count.into();
        if let Some(reason) = row.pointer_mut("/message/stop_reason") {
            *reason = "tool_use".into();
        }
        if let Some(window) = row.pointer_mut("/data/usage/maxPromptTokens") {
            *window = 1_000_000.into();
        }
        row
    }

    /// Records a prompt as typed.
    pub fn log_prompt(&self, text: &str) {
        self.log(self.host().pick(
            json!({ "type": "user", "isSidechain": false, "origin": { "kind": "human" }, "message": { "content": text } }),
            json!({ "type": "user.message", "data": { "content": text, "delivery": "idle" } }),
        ));
    }

    pub fn log_tool_call(&self, [claude, copilot]: [&str; 2], succeeded: bool) {
        let block = |role: &str, block: Value| json!({ "type": role, "message": { "content": [block] } });
        let rows = self.host().pick(
            [
                block("assistant", json!({ "type": "tool_use", "id": claude, "name": claude })),
                block("user", json!({ "type": "tool_result", "tool_use_id": claude, "is_error": !succeeded })),
            ],
            [
                json!({ "type": "tool.execution_start", "data": { "toolCallId": copilot, "toolName": copilot } }),
                json!({ "type": "tool.execution_complete", "data": { "toolCallId": copilot, "success": succeeded } }),
            ],
        );
        rows.into_iter().for_each(|row| self.log(row));
    }

    /// Appends a row, stamped later than all that has happened so far.
    pub fn log(&self, row: Value) {
        let start = Timestamp::now().as_millisecond();
        while Timestamp::now().as_millisecond() == start {}
        self.log_at(row, Timestamp::now());
    }

    pub fn log_at(&self, mut row: Value, time: Timestamp) {
        row["timestamp"] = format!("{time:.3}").into();
        self.append(format!("{row}\n"));
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.transcript().parent().unwrap()).unwrap();
        File::options().create(true).append(true).open(self.transcript()).unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// Changes the stored record, as time or another version would.
    pub fn edit_record(&self, change: impl FnOnce(&mut Value)) {
        let mut stored = serde_json::from_slice(&fs::read(self.record()).unwrap()).unwrap();
        change(&mut stored);
        write(&self.record(), stored.to_string());
    }
}

fn event_of(recording: &str) -> &str {
    recording.split(['-', '.']).next().unwrap()
}
