//! Reads the sizes and the model calls in a Claude Code transcript.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::row::is_of_conversation;
use crate::host::format::{Billed, ReadEntries};
use crate::host::wire::{has, millis, parse_line};
use crate::rotation::{ModelCall, Spent, Usage};
use crate::sys::lines::finder;

/// A row shows its kind within this many bytes of its start, as the host orders its fields today.
const HEAD: usize = 600;

/// Every event reads the size, so this leaves a row's content unread, unless it is given a type for that.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeterRow<'a, Content = IgnoredAny> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    message: Option<Message<'a, Content>>,
    compact_metadata: Option<Compaction>,
}

#[derive(Deserialize)]
struct Message<'a, Content> {
    id: Option<&'a str>,
    model: Option<&'a str>,
    usage: Option<Counts>,
    content: Option<Content>,
}

/// What the model wrote in one block of a reply.
#[derive(Deserialize)]
struct Written<'a> {
    #[serde(borrow, alias = "thinking", alias = "input")]
    text: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation: Option<CacheWrites>,
    /// The passes of a reply that took several, as with an advisor. The counts above are then sums.
    iterations: Option<Vec<Counts>>,
    /// The kind of such a pass.
    r#type: Option<String>,
}

#[derive(Deserialize)]
struct CacheWrites {
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Counts {
    /// The size of the context, which is that of the agent's own last pass.
    pub fn total(self) -> u64 {
        let own_passes = self.iterations.iter().flatten().filter(|pass| pass.is_agents_pass());
        own_passes.map(Self::input).rfind(|tokens| *tokens > 0).unwrap_or(self.input())
    }

    fn is_agents_pass(&self) -> bool {
        matches!(self.r#type.as_deref(), Some("message" | "fallback_message"))
    }

    fn input(&self) -> u64 {
        let counts = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        counts.into_iter().flatten().fold(0, u64::saturating_add)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compaction {
    post_tokens: Option<u64>,
}

pub fn usage(line: &[u8]) -> Option<Option<Usage>> {
    let row = parse_line::<MeterRow>(line).filter(|row| !row.is_sidechain)?;
    if row.subtype == Some("compact_boundary") {
        let tokens = row.compact_metadata.and_then(|compaction| compaction.post_tokens);
        return Some(tokens.map(|tokens| Usage { tokens, window: None, at: None }));
    }
    let message = row.message.filter(|_| row.r#type == "assistant")?;
    let tokens = message.usage?.total();
    // The host's own error messages are rows with no usage.
    (tokens > 0).then(|| Some(Usage { tokens, window: None, at: millis(row.timestamp) }))
}

fn main_agents_reply(line: &[u8]) -> Option<MeterRow<'_>> {
    parse_line::<MeterRow>(line).filter(|row| row.r#type == "assistant" && !row.is_sidechain)
}

/// The host makes up some replies itself, as for an API error.
fn models_message(line: &[u8]) -> Option<Message<'_, IgnoredAny>> {
    main_agents_reply(line)?.message.filter(|message| message.id.is_some() && message.model != Some("<synthetic>"))
}

pub fn model_call(line: &[u8]) -> Option<String> {
    models_message(line)?.id.map(str::to_owned)
}

pub fn model(line: &[u8]) -> Option<String> {
    models_message(line)?.model.map(str::to_owned)
}

pub fn hit_limit(line: &[u8]) -> Option<bool> {
    #[derive(Deserialize)]
    struct Failure<'a> {
        error: &'a str,
    }
    main_agents_reply(line)?;
    match parse_line::<Failure>(line) {
        Some(failure) => Some(matches!(failure.error, "rate_limit" | "billing_error")),
        None => model_call(line).map(|_| false),
    }
}

pub fn spent(line: &[u8]) -> Option<Spent> {
    if !is_of_conversation(line) {
        return None;
    }
    spent_in(parse_line::<MeterRow>(line)?)
}

pub fn billed(line: &[u8], entries: ReadEntries) -> Option<Billed> {
    // Tools' results and reports of progress are most of the bytes. Within a string, these quotes would be escaped.
    let head = &line[..line.len().min(HEAD)];
    if has(head, finder!("\"content\":[{\"tool_use_id\"")) || has(head, finder!("\"type\":\"progress\"")) {
        return None;
    }
    if !is_of_conversation(line) {
        return None;
    }
    if has(line, finder!("\"assistant\"")) || has(line, finder!("\"compact_boundary\"")) {
        return billed_reply(line).or_else(|| spent(line).map(Billed::of));
    }
    let may_be_prompt = has(line, finder!("\"user\"")) || has(line, finder!("\"queued_command\""));
    if !may_be_prompt || has(line, finder!("\"tool_use_id\"")) || has(line, finder!("\"isSidechain\":true")) {
        return None;
    }
    Billed::typed(&entries(line)?.1)
}

fn billed_reply(line: &[u8]) -> Option<Billed> {
    let row = parse_line::<MeterRow<Vec<Written>>>(line)?;
    let message = row.message.as_ref()?;
    let texts = message.content.iter().flatten().filter_map(|block| block.text);
    let bytes = texts.map(|text| text.get().len() as u64).sum();
    let writes = message.usage.as_ref()?.cache_creation.as_ref();
    let cached_for_an_hour = writes.and_then(|writes| writes.ephemeral_1h_input_tokens).unwrap_or(0);
    let Spent::Call(call) = spent_in(row)? else { return None };
    Some(Billed::Reply { call, bytes, cached_for_an_hour })
}

fn spent_in<Content>(row: MeterRow<Content>) -> Option<Spent> {
    let at = millis(row.timestamp)?;
    if row.subtype == Some("compact_boundary") {
        return (!row.is_sidechain).then_some(Spent::Compaction(at));
    }
    let message = row.message.filter(|message| row.r#type == "assistant" && message.model != Some("<synthetic>"))?;
    let counts = message.usage?;
    Some(Spent::Call(ModelCall {
        id: message.id.or(row.timestamp)?.to_owned(),
        at,
        input: counts.input(),
        cached: counts.cache_read_input_tokens.unwrap_or(0),
        output: counts.output_tokens.unwrap_or(0),
        size: (!row.is_sidechain).then(|| counts.total()),
    }))
}
