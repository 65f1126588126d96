//! Reads the sizes and the model calls in a Copilot transcript.

use serde::Deserialize;

use super::row::Row;
use crate::host::format::{Billed, ReadEntries};
use crate::host::wire::{Text, has, millis, parse_line};
use crate::rotation::tags;
use crate::rotation::{ModelCall, Spent, Usage};
use crate::sys::lines::finder;

type MeterRow<'a> = Row<'a, MeterData>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeterData {
    usage: Option<Counts>,
    success: Option<bool>,
    post_compaction_tokens: Option<u64>,
    token_limit: Option<u64>,
    initial_message: Option<Text>,
    error_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    model: Option<String>,
    input_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    output_tokens: Option<u64>,
    max_prompt_tokens: Option<u64>,
    interaction_type: Option<String>,
}

impl Counts {
    fn is_turn(&self) -> bool {
        self.interaction_type.as_deref().is_none_or(|kind| kind == "conversation-agent")
    }
}

fn of_main_agent(line: &[u8]) -> Option<MeterRow<'_>> {
    parse_line::<MeterRow>(line).filter(|row| row.agent_id.is_none())
}

pub fn usage(line: &[u8]) -> Option<Option<Usage>> {
    let Row { r#type, timestamp, data, .. } = of_main_agent(line)?;
    match r#type {
        "session.compaction_complete" if data.success != Some(false) => {
            Some(data.post_compaction_tokens.map(|tokens| Usage { tokens, window: data.token_limit, at: None }))
        }
        // After a swap of rotate's own, the meter voids the old size, once that has been noted for the user.
        "session.context_cleared" if !data.initial_message.is_some_and(|text| tags::is_swap_delivery(&text.0)) => {
            Some(None)
        }
        "session.usage_record" => {
            let counts = data.usage.filter(Counts::is_turn)?;
            let tokens = counts.input_tokens.filter(|tokens| *tokens > 0)?;
            Some(Some(Usage { tokens, window: counts.max_prompt_tokens, at: millis(timestamp) }))
        }
        _ => None,
    }
}

pub fn model_call(line: &[u8]) -> Option<String> {
    of_main_agent(line).filter(|line| line.r#type == "assistant.turn_start")?.timestamp.map(str::to_owned)
}

pub fn model(line: &[u8]) -> Option<String> {
    of_main_agent(line)?.data.usage.filter(Counts::is_turn)?.model
}

pub fn hit_limit(line: &[u8]) -> Option<bool> {
    match of_main_agent(line)? {
        Row { r#type: "session.error", data, .. } => {
            matches!(data.error_type.as_deref(), Some("rate_limit" | "quota")).then_some(true)
        }
        _ => usage(line)?.map(|_| false),
    }
}

pub fn spent(line: &[u8]) -> Option<Spent> {
    let Row { r#type, id, timestamp, agent_id, data } = parse_line::<MeterRow>(line)?;
    let at = millis(timestamp)?;
    match r#type {
        "session.compaction_complete" if agent_id.is_none() && data.success != Some(false) => {
            Some(Spent::Compaction(at))
        }
        "session.usage_record" => {
            let counts = data.usage.filter(|counts| agent_id.is_some() || counts.is_turn())?;
            let input = counts.input_tokens.unwrap_or(0);
            Some(Spent::Call(ModelCall {
                id: id.get().or(timestamp)?.to_owned(),
                at,
                size: agent_id.is_none().then_some(input),
                input,
                cached: counts.cache_read_tokens.unwrap_or(0),
                output: counts.output_tokens.unwrap_or(0),
            }))
        }
        _ => None,
    }
}

pub fn billed(line: &[u8], entries: ReadEntries) -> Option<Billed> {
    if has(line, finder!("\"session.usage_record\"")) || has(line, finder!("\"session.compaction_complete\"")) {
        spent(line).map(Billed::of)
    } else if has(line, finder!("\"session.context_cleared\"")) {
        of_main_agent(line).filter(|row| row.r#type == "session.context_cleared").map(|_| Billed::Replacement)
    } else if has(line, finder!("\"user.message\"")) {
        Billed::typed(&entries(line)?.1)
    } else {
        None
    }
}
