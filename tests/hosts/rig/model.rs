//! The scripted model. Each request of an agent waits until the scenario answers it.

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::Value;
use tiny_http::{Header, Response, Server};

use super::wire;
use crate::messages::{ANY, Expected, Message, assert_lacks, assert_says};

pub const SUBAGENT_PROMPT: &str = "Look around as a subagent.";
/// The size of a fresh session.
const FRESH_TOKENS: u64 = 20_000;

/// A tool's name and arguments.
pub struct Call(pub &'static str, pub Value);

pub struct Model {
    server: Arc<Server>,
    waiting: Arc<Mutex<VecDeque<Request>>>,
    summaries: Arc<AtomicU64>,
}

pub struct Request {
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub arrived: Instant,
    http: tiny_http::Request,
    body: Value,
    /// The main agent's size, which holds until an answer names another.
    tokens: Arc<AtomicU64>,
}

impl Model {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model = Self { server, waiting: Arc::default(), summaries: Arc::default() };
        let summaries = model.summaries.clone();
        let (server, waiting) = (model.server.clone(), model.waiting.clone());
        let tokens = Arc::new(AtomicU64::new(FRESH_TOKENS));
        std::thread::spawn(move || {
            for mut http in server.incoming_requests() {
                let body = serde_json::from_reader(http.as_reader()).unwrap_or(Value::Null);
                if let Some(request) =
                    (Request { arrived: Instant::now(), http, body, tokens: tokens.clone() }).unless_routine(&summaries)
                {
                    waiting.lock().unwrap().push_back(request);
                }
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// How often the host has asked for a summary of the conversation.
    #[allow(dead_code, reason = "the benchmark does not ask")]
    pub fn summaries(&self) -> u64 {
        self.summaries.load(Ordering::SeqCst)
    }

    pub fn take(&self, from_subagent: bool) -> Option<Request> {
        let mut waiting = self.waiting.lock().unwrap();
        let index = waiting.iter().position(|request| request.is_from_subagent() == from_subagent)?;
        waiting.remove(index)
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Request {
    /// All the text of the conversation that did not come from the model, but for the appendix and the user's words
    /// in a delivery: they quote old turns.
    pub fn text(&self) -> String {
        without_quotes(&self.whole_text())
    }

    pub fn whole_text(&self) -> String {
        wire::text(self.messages().iter().filter(|message| !wire::is_models(message)))
    }

    /// The part of [`Self::text`] that follows the model's last answer.
    pub fn news(&self) -> String {
        let answered = self.messages().iter().rposition(wire::is_models).map_or(0, |index| index + 1);
        without_quotes(&wire::text(&self.messages()[answered..]))
    }

    /// All that was sent, tools and system prompt included, as JSON.
    pub fn body(&self) -> String {
        self.body.to_string()
    }

    /// The conversation up to the model's last answer: each block with its speaker, as JSON.
    pub fn history(&self) -> Vec<String> {
        let answered = self.messages().iter().rposition(wire::is_models).map_or(0, |index| index + 1);
        self.messages()[..answered].iter().flat_map(wire::blocks).collect()
    }

    /// The handover's path, as rotate last told it to the agent.
    #[track_caller]
    pub fn handover_path(&self) -> PathBuf {
        let text = self.text();
        let names_it = Message::HandoverPath.with("path", format!("/{ANY}/handover-{ANY}.md"));
        let line = text.lines().rfind(|line| names_it.is_in(line));
        let line = line.unwrap_or_else(|| panic!("no path in {}", self.news()));
        line[line.find('/').unwrap()..line.rfind(".md").unwrap() + ".md".len()].into()
    }

    #[track_caller]
    pub fn has(self, expected: impl Display) -> Self {
        assert_says(&self.news(), expected);
        self
    }

    #[track_caller]
    pub fn lacks(self, unwanted: impl Display) -> Self {
        assert_lacks(&self.news(), unwanted);
        self
    }

    /// Reports this size from this answer on.
    pub fn at(self, tokens: u64) -> Self {
        self.tokens.store(tokens, Ordering::SeqCst);
        self
    }

    /// Reports this size for this answer alone.
    pub fn only_at(self, tokens: u64) -> Self {
        Self { tokens: Arc::new(tokens.into()), ..self }
    }

    pub fn say(self, text: &str) {
        self.answer(text, Vec::new());
    }

    pub fn call(self, call: Call) {
        self.calls([call]);
    }

    /// Several calls in one reply.
    pub fn calls(self, calls: impl Into<Vec<Call>>) {
        self.answer("", calls.into());
    }

    /// Answers that a limit is used up for the next two hours. Neither host waits that long to try again.
    pub fn refuse(self, status: u16, kind: &str, message: &str) {
        let body = serde_json::json!({ "type": "error", "error": { "type": kind, "message": message } });
        let mut response = Response::from_string(body.to_string()).with_status_code(status);
        for (name, value) in [("content-type", "application/json"), ("retry-after", "7200")] {
            response.add_header(Header::from_bytes(name, value).unwrap());
        }
        let _ = self.http.respond(response);
    }

    fn answer(self, text: &str, calls: Vec<Call>) {
        let tokens = self.tokens.load(Ordering::SeqCst);
        let (kind, body) = wire::answer(self.http.url(), &self.body, text, calls, tokens);
        let kind = Header::from_bytes("content-type", kind).unwrap();
        let _ = self.http.respond(Response::from_string(body).with_header(kind));
    }

    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().or(self.body["input"].as_array()).map_or(&[], Vec::as_slice)
    }

    /// Whether Claude Code asks if its `/goal` is met.
    pub fn is_goal_check(&self) -> bool {
        wire::text([&self.body["system"]]).contains("You are evaluating a stop-condition hook")
    }

    fn is_from_subagent(&self) -> bool {
        let opening = self.messages().iter().take_while(|message| !wire::is_models(message));
        wire::text(opening).contains(SUBAGENT_PROMPT)
    }

    /// Answers what hosts ask on the side: titles, summaries for a compaction, and unknown routes.
    fn unless_routine(self, summaries: &AtomicU64) -> Option<Self> {
        let news = self.news();
        if self.messages().is_empty() || self.http.url().contains("count_tokens") {
            let _ = self.http.respond(Response::empty(404));
        } else if news.contains("<summary> block") || news.contains("<work_done>") {
            summaries.fetch_add(1, Ordering::SeqCst);
            self.at(FRESH_TOKENS).say("<summary><overview>Work went on.</overview></summary>");
        } else if self.body["tools"].as_array().is_none_or(Vec::is_empty) && !self.is_goal_check() {
            self.only_at(2000).say(r#"{"title": "A test"}"#);
        } else {
            return Some(self);
        }
        None
    }
}

fn without_quotes(text: &str) -> String {
    let without = |text: String, tag: &str| {
        let pieces = text.split(&format!("<{tag}-")).map(str::to_owned).collect::<Vec<_>>();
        pieces.iter().map(|piece| piece.split_once(&format!("</{tag}-")).map_or(&**piece, |(_, after)| after)).collect()
    };
    ["appendix", "words", "answered"].into_iter().fold(text.to_owned(), without)
}
