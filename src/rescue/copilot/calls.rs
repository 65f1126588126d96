//! Matches each tool call with the events for its start and its result, and rebuilds a call that is missing.

use fnv::FnvHashSet;

use super::envelope::new_id;
use super::kinds::{LOST_CALL, ORPHAN_CALL, ORPHAN_CALL_TAIL, ORPHAN_RESULT};
use crate::rescue::damage::{Cursor, Findings, Object, RawRow, fingerprint, quoted};

const STARTED: &str = "tool.execution_start";
const COMPLETED: &str = "tool.execution_complete";
/// How many events are searched for the rest of a turn.
const TURN_LIMIT: usize = 2000;
/// When more calls than this have no result, the oldest is reported and forgotten.
const OPEN_LIMIT: usize = 256;

#[derive(Default)]
pub struct Calls {
    /// The ids of all calls so far.
    made: FnvHashSet<u64>,
    open: Vec<OpenCall>,
    /// The agents that have replied in their current turn. The main agent's name is empty.
    replied: FnvHashSet<String>,
    /// Whether an event is known to be missing since the last reply.
    has_gap: bool,
    last_reply_line: u64,
}

/// A call that has no result yet. `id` and `tool` are raw JSON.
struct OpenCall {
    id: String,
    tool: String,
    agent: String,
    line: u64,
    has_started: bool,
}

/// What the event for a tool's start or result says of its call, as raw JSON.
struct Mention {
    id: Option<String>,
    tool: Option<String>,
    arguments: String,
}

impl Mention {
    fn of(event: &RawRow) -> Self {
        let arguments = event.body_value("arguments").unwrap_or("{}").to_owned();
        Self { id: raw_text(event, "toolCallId"), tool: raw_text(event, "toolName"), arguments }
    }
}

impl Calls {
    pub fn suspect_a_gap(&mut self) {
        self.has_gap = true;
    }

    /// Takes in the next event. If the reply that made its call is missing, returns the data for a rebuilt reply.
    pub fn follow(&mut self, event: &RawRow, cursor: &mut Cursor) -> Option<String> {
        match event.kind() {
            "assistant.turn_start" | "assistant.turn_end" => drop(self.replied.remove(agent_of(event))),
            "assistant.message" => self.reply(event.body_value("toolRequests").unwrap_or_default(), event, cursor),
            "tool.user_requested" => drop(self.made.insert(fingerprint(call_of(event)))),
            STARTED => {
                let rebuilt = self.lacks_its_call(event).then(|| self.rebuild(event, cursor));
                self.made.insert(fingerprint(call_of(event)));
                for call in self.open.iter_mut().filter(|call| call.id == call_of(event)) {
                    call.has_started = true;
                }
                return rebuilt;
            }
            COMPLETED => {
                self.open.retain(|call| call.id != call_of(event));
                if self.lacks_its_call(event) {
                    cursor.note(&LOST_CALL);
                }
            }
            _ => {}
        }
        None
    }

    pub fn finish(&self, findings: &mut Findings) {
        for call in &self.open {
            let is_last = call.line == self.last_reply_line;
            findings.add(if is_last { &ORPHAN_CALL_TAIL } else { &ORPHAN_CALL }, Some(call.line));
        }
    }

    fn reply(&mut self, requests: &str, event: &RawRow, cursor: &mut Cursor) {
        let agent = agent_of(event);
        let line = cursor.line;
        self.replied.insert(agent.into());
        self.has_gap = false;
        self.last_reply_line = line;
        for request in Object::list(requests) {
            let id = request.get("toolCallId").unwrap_or_default().to_owned();
            let tool = request.get("name").unwrap_or_default().to_owned();
            self.made.insert(fingerprint(&id));
            self.open.push(OpenCall { id, tool, agent: agent.into(), line, has_started: false });
            if self.open.len() > OPEN_LIMIT {
                cursor.findings.add(&ORPHAN_CALL, Some(self.open.remove(0).line));
            }
        }
    }

    /// Whether the reply that called this tool is missing. A tool that the user or another tool started needs no reply.
    fn lacks_its_call(&self, event: &RawRow) -> bool {
        let is_nested = event.body_word("parentToolCallId").is_some() && agent_of(event).is_empty();
        !self.made.contains(&fingerprint(call_of(event)))
            && (self.has_gap || !self.replied.contains(agent_of(event)))
            && !is_nested
            && event.body_value("isUserRequested") != Some("true")
    }

    /// Builds the data of one reply that calls every tool that was started in this turn.
    fn rebuild(&mut self, first: &RawRow, cursor: &mut Cursor) -> String {
        cursor.note(&ORPHAN_RESULT);
        let mut requests = Vec::new();
        for Mention { id, tool, arguments } in [Mention::of(first)].into_iter().chain(in_turn(first, STARTED, cursor)) {
            if let (Some(id), Some(tool)) = (id, tool)
                && self.made.insert(fingerprint(&id))
            {
                // A tool that takes free text, such as a patch, is called with the type "custom".
                let kind = if arguments.starts_with('"') { "custom" } else { "function" };
                requests
                    .push(format!(r#"{{"toolCallId":{id},"name":{tool},"arguments":{arguments},"type":"{kind}"}}"#));
            }
        }
        let requests = format!("[{}]", requests.join(","));
        self.reply(&requests, first, cursor);
        Object::default().with(&[
            ("messageId", Some(quoted(&new_id()))),
            ("content", Some(quoted(""))),
            ("toolRequests", Some(requests)),
            ("parentToolCallId", first.body_value("parentToolCallId").map(str::to_owned)),
        ])
    }

    /// Finds the missing id or tool name of a call in the other events of that call. `holder` is the object that lacks
    /// `field`.
    pub fn supply(&self, event: &RawRow, field: &str, holder: &Object, cursor: &mut Cursor) -> Option<String> {
        let mut own = self.open.iter().filter(|call| call.agent == agent_of(event));
        match (event.kind(), field) {
            (STARTED, "toolName") => {
                own.find(|call| holder.get("toolCallId") == Some(&call.id)).map(|call| call.tool.clone())
            }
            (STARTED, _) => own
                .find(|call| !call.has_started && holder.get("toolName") == Some(&call.tool))
                .map(|call| call.id.clone()),
            (COMPLETED, _) => {
                let answered_later: Vec<_> = in_turn(event, COMPLETED, cursor).filter_map(|result| result.id).collect();
                own.rfind(|call| !answered_later.contains(&call.id)).map(|call| call.id.clone())
            }
            ("assistant.message", "name") => in_turn(event, STARTED, cursor)
                .filter(|start| start.id.as_deref() == holder.get("toolCallId"))
                .find_map(|start| start.tool),
            ("assistant.message", _) => in_turn(event, STARTED, cursor)
                .filter(|start| start.tool.as_deref() == holder.get("name"))
                .find_map(|start| start.id.filter(|id| !event.text.contains(id))),
            _ => None,
        }
    }
}

fn raw_text(event: &RawRow, field: &str) -> Option<String> {
    event.body.as_ref()?.raw_text(field).map(str::to_owned)
}

/// The id of the call that a tool's event belongs to, as raw JSON.
fn call_of<'a>(event: &RawRow<'a>) -> &'a str {
    event.body_value("toolCallId").unwrap_or_default()
}

fn agent_of<'a>(event: &RawRow<'a>) -> &'a str {
    event.head.word("agentId").unwrap_or_default()
}

/// The later events of one kind that belong to the same agent and the same turn as `event`.
fn in_turn(event: &RawRow, kind: &str, cursor: &mut Cursor) -> impl Iterator<Item = Mention> + use<> {
    let mut mentions = Vec::new();
    let mut looked_at = 0;
    cursor.find_ahead(|next| {
        let is_own = agent_of(next) == agent_of(event);
        if is_own && next.kind() == kind {
            mentions.push(Mention::of(next));
        }
        looked_at += 1;
        let ends_turn = matches!(next.kind(), "assistant.turn_start" | "assistant.turn_end" | "assistant.message");
        (looked_at == TURN_LIMIT || (is_own && ends_turn)).then_some(())
    });
    mentions.into_iter()
}
