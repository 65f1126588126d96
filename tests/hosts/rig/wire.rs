//! The two model APIs that the hosts speak here: Anthropic's Messages and OpenAI's Responses.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::Call;

pub fn is_models(message: &Value) -> bool {
    message["role"] == "assistant" || message["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
}

pub fn text<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    values.into_iter().map(text_in).collect()
}

/// Without the marks for caching, which move as the conversation grows.
pub fn blocks(message: &Value) -> Vec<String> {
    let plain = || vec![json!({ "type": "text", "text": message["content"] })];
    let describe = |mut block: Value| {
        block.as_object_mut().unwrap().remove("cache_control");
        format!("{}: {block}", message["role"].as_str().unwrap())
    };
    message["content"].as_array().cloned().unwrap_or_else(plain).into_iter().map(describe).collect()
}

fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => text(items),
        Value::Object(_) => text(["text", "content", "output"].map(|key| &value[key])),
        _ => String::new(),
    }
}

/// The content type and body of one answer.
pub fn answer(route: &str, request: &Value, text: &str, calls: Vec<Call>, tokens: u64) -> (&'static str, String) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let id = NEXT_ID.fetch_add(1, Ordering::SeqCst);
    let api = if route.contains("/responses") { responses } else { messages };
    let (whole, events) = api(id, &request["model"], text, calls, tokens);
    if request["stream"] != true {
        return ("application/json", whole.to_string());
    }
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    ("text/event-stream", events.iter().map(frame).collect())
}

fn messages(id: u64, model: &Value, text: &str, calls: Vec<Call>, tokens: u64) -> (Value, Vec<Value>) {
    let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
    let tool_use = |(index, Call(name, input)): (usize, Call)| {
        (
            json!({ "type": "tool_use", "id": format!("toolu_{id}_{index}"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
        )
    };
    let mut blocks: Vec<_> = calls.into_iter().enumerate().map(tool_use).collect();
    if blocks.is_empty() {
        blocks.push((json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text })));
    }
    let usage = json!({ "input_tokens": 1000, "cache_read_input_tokens": tokens - 1000, "output_tokens": 20 });
    let message = |content: Value, stop: Option<&str>| {
        json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model,
            "content": content, "stop_reason": stop, "usage": usage,
        })
    };
    let mut events = vec![json!({ "type": "message_start", "message": message(json!([]), None) })];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.extend([
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]);
    (message(json!([{ "type": "text", "text": text }]), Some(stop)), events)
}

fn responses(id: u64, model: &Value, text: &str, mut calls: Vec<Call>, tokens: u64) -> (Value, Vec<Value>) {
    assert!(calls.len() <= 1, "only one call a reply is scripted for this API");
    let mut item = match calls.pop() {
        None => json!({
            "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text, "annotations": [] }],
        }),
        Some(Call(name, Value::String(input))) => json!({ "type": "custom_tool_call", "name": name, "input": input }),
        Some(Call(name, input)) => json!({ "type": "function_call", "name": name, "arguments": input.to_string() }),
    };
    item["id"] = format!("item_{id}").into();
    item["call_id"] = format!("call_{id}").into();
    item["status"] = "completed".into();
    let response = |status: &str, output: Value| {
        json!({
            "id": format!("resp_{id}"), "object": "response", "created_at": 0, "model": model, "status": status,
            "output": output, "usage": { "input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20 },
        })
    };
    let whole = response("completed", json!([item]));
    let events = vec![
        json!({ "type": "response.created", "response": response("in_progress", json!([])) }),
        json!({ "type": "response.output_item.added", "output_index": 0, "item": item }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": whole }),
    ];
    (whole, events)
}
