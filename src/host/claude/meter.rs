//! Reads the sizes and the model calls in a Claude Code transcript.

use serde::Deserialize;

use crate::host::wire::{millis, parse_line};
use crate::rotation::{ModelCall, Spent, Usage};
use crate::sys::lines::finder;

/// Every event reads the size, so this leaves a row's content unread.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeterRow<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    message: Option<Message<'a>>,
    compact_metadata: Option<Compaction>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a str>,
    model: Option<&'a str>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
pub struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    /// The passes of a reply that took several, as with an advisor. The counts above are then sums.
    iterations: Option<Vec<Counts>>,
    /// The kind of such a pass.
    r#type: Option<String>,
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

pub fn model_call(line: &[u8]) -> Option<String> {
    let message = parse_line::<MeterRow>(line).filter(|row| row.r#type == "assistant" && !row.is_sidechain)?.message?;
    if message.model == Some("<synthetic>") { None } else { message.id.map(str::to_owned) }
}

pub fn model(line: &[u8]) -> Option<String> {
    model_call(line)?;
    parse_line::<MeterRow>(line)?.message?.model.map(str::to_owned)
}

pub fn hit_limit(line: &[u8]) -> Option<bool> {
    #[derive(Deserialize)]
    struct Failure<'a> {
        error: &'a str,
    }
    parse_line::<MeterRow>(line).filter(|row| row.r#type == "assistant" && !row.is_sidechain)?;
    match parse_line::<Failure>(line) {
        Some(failure) => Some(matches!(failure.error, "rate_limit" | "billing_error")),
        None => model_call(line).map(|_| false),
    }
}

pub fn spent(line: &[u8]) -> Option<Spent> {
    // Most of a transcript is copies of whole requests, and those lack this field.
    finder!("\"isSidechain\"").find(line)?;
    let row = parse_line::<MeterRow>(line)?;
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
