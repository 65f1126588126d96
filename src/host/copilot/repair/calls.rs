//! Matches tool calls with their starts and results, and rebuilds a call that is gone.

use fnv::FnvHashSet;

use super::kinds::{LOST_CALL, ORPHAN_CALL, ORPHAN_CALL_TAIL, ORPHAN_RESULT};
use super::new_id;
use crate::host::repair::{Findings, Object, Place, Record, fingerprint, quoted};

const STARTED: &str = "tool.execution_start";
const COMPLETED: &str = "tool.execution_complete";
/// How many events are searched for the rest of a turn.
const TURN_LIMIT: usize = 2000;
/// Past this many calls without a result, the oldest is given up on.
const OPEN_LIMIT: usize = 256;

#[derive(Default)]
pub struct Calls {
    made: FnvHashSet<u64>,
    open: Vec<Open>,
    /// The agents whose current turn has its reply. The main agent is the empty name.
    replied: FnvHashSet<String>,
    /// Whether an event is known to be missing since the last reply.
    has_gap: bool,
    last_reply_line: u64,
}

/// A call without a result so far. Its id and tool are JSON.
struct Open {
    id: String,
    tool: String,
    agent: String,
    line: u64,
    has_started: bool,
}

impl Calls {
    pub fn suspect_a_gap(&mut self) {
        self.has_gap = true;
    }

    /// The data of a reply that has to come before this event, if that is missing.
    pub fn follow(&mut self, event: &Record, place: &mut dyn Place) -> Option<String> {
        let id = || event.body_value("toolCallId").unwrap_or_default();
        match event.kind() {
            "assistant.turn_start" | "assistant.turn_end" => drop(self.replied.remove(agent_of(event))),
            "assistant.message" => self.reply(event.body_value("toolRequests").unwrap_or_default(), event, place),
            "tool.user_requested" => drop(self.made.insert(fingerprint(id()))),
            STARTED => {
                let rebuilt = self.lacks_its_call(event).then(|| self.rebuild(event, place));
                self.made.insert(fingerprint(id()));
                self.open.iter_mut().filter(|call| call.id == id()).for_each(|call| call.has_started = true);
                return rebuilt;
            }
            COMPLETED => {
                self.open.retain(|call| call.id != id());
                if self.lacks_its_call(event) {
                    place.note(&LOST_CALL);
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

    fn reply(&mut self, requests: &str, event: &Record, place: &mut dyn Place) {
        let (agent, line) = (agent_of(event), place.line());
        self.replied.insert(agent.into());
        (self.has_gap, self.last_reply_line) = (false, line);
        for request in Object::list(requests) {
            let [id, tool] = ["toolCallId", "name"].map(|name| request.get(name).unwrap_or_default().to_owned());
            self.made.insert(fingerprint(&id));
            self.open.push(Open { id, tool, agent: agent.into(), line, has_started: false });
            if self.open.len() > OPEN_LIMIT {
                place.findings().add(&ORPHAN_CALL, Some(self.open.remove(0).line));
            }
        }
    }

    /// The user and other tools start tools too, and those have no call.
    fn lacks_its_call(&self, event: &Record) -> bool {
        let is_nested = event.body_word("parentToolCallId").is_some() && agent_of(event).is_empty();
        !self.made.contains(&fingerprint(event.body_value("toolCallId").unwrap_or_default()))
            && (self.has_gap || !self.replied.contains(agent_of(event)))
            && !is_nested
            && event.body_value("isUserRequested") != Some("true")
    }

    /// One reply with all the calls that this turn started.
    fn rebuild(&mut self, first: &Record, place: &mut dyn Place) -> String {
        place.note(&ORPHAN_RESULT);
        let mut requests = Vec::new();
        let mut add = |start: &Record| {
            if let (Some(id), Some(tool)) = (text_in(start, "toolCallId"), text_in(start, "toolName"))
                && self.made.insert(fingerprint(id))
            {
                let arguments = start.body_value("arguments").unwrap_or("{}");
                // A tool that takes free text, such as a patch, has a kind of call of its own.
                let kind = if arguments.starts_with('"') { "custom" } else { "function" };
                requests
                    .push(format!(r#"{{"toolCallId":{id},"name":{tool},"arguments":{arguments},"type":"{kind}"}}"#));
            }
        };
        add(first);
        in_turn(first, STARTED, place, &mut add);
        let requests = format!("[{}]", requests.join(","));
        self.reply(&requests, first, place);
        let parent = first.body_value("parentToolCallId").map(str::to_owned);
        let fields = [("messageId", quoted(&new_id())), ("content", quoted("")), ("toolRequests", requests)];
        let fields = fields.map(|(name, value)| (name, Some(value)));
        Object::default().with(&[&fields[..], &[("parentToolCallId", parent)]].concat())
    }

    /// A call's id or tool, taken from the other events of the same call.
    pub fn supply(&self, event: &Record, field: &str, holder: &Object, place: &mut dyn Place) -> Option<String> {
        let own = || self.open.iter().filter(|call| call.agent == agent_of(event));
        match (event.kind(), field) {
            (STARTED, "toolName") => {
                own().find(|call| Some(&*call.id) == holder.get("toolCallId")).map(|call| call.tool.clone())
            }
            (STARTED, _) => own()
                .find(|call| !call.has_started && Some(&*call.tool) == holder.get("toolName"))
                .map(|call| call.id.clone()),
            (COMPLETED, _) => {
                let mut answered_later = Vec::new();
                in_turn(event, COMPLETED, place, &mut |result| {
                    answered_later.extend(text_in(result, "toolCallId").map(str::to_owned))
                });
                own().rfind(|call| !answered_later.contains(&call.id)).map(|call| call.id.clone())
            }
            ("assistant.message", _) => {
                let (mut found, wanted) = (None, if field == "name" { "toolName" } else { field });
                in_turn(event, STARTED, place, &mut |start| {
                    let id = text_in(start, "toolCallId");
                    let is_its = match field {
                        "name" => id == holder.get("toolCallId"),
                        _ => {
                            text_in(start, "toolName") == holder.get("name")
                                && id.is_some_and(|id| !event.text.contains(id))
                        }
                    };
                    found = found.take().or(text_in(start, wanted).filter(|_| is_its).map(str::to_owned));
                });
                found
            }
            _ => None,
        }
    }
}

fn agent_of<'a>(event: &Record<'a>) -> &'a str {
    event.head.word("agentId").unwrap_or_default()
}

fn text_in<'a>(event: &Record<'a>, field: &str) -> Option<&'a str> {
    event.body_value(field).filter(|json| json.starts_with('"'))
}

/// Visits the events of one kind that the same agent has in the rest of its turn.
fn in_turn(event: &Record, kind: &str, place: &mut dyn Place, visit: &mut dyn FnMut(&Record)) {
    let mut looked_at = 0;
    place.look_ahead(&mut |next| {
        let is_own = agent_of(next) == agent_of(event);
        if is_own && next.kind() == kind {
            visit(next);
        }
        looked_at += 1;
        looked_at < TURN_LIMIT
            && !(is_own && matches!(next.kind(), "assistant.turn_start" | "assistant.turn_end" | "assistant.message"))
    });
}
