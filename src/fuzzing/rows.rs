//! Whole transcripts that have one text in every place. Random changes to JSON would seldom get that far.

use serde_json::{Value, json};

/// A skill, a plan, a command with its output, a subagent, a reply and a prompt.
pub fn filled_with(host: &str, text: &str) -> Vec<u8> {
    let rows = if host == "claude" { claudes(text) } else { copilots(text) };
    let mut transcript = String::new();
    for (second, mut row) in rows.into_iter().enumerate() {
        row["timestamp"] = format!("2020-01-01T00:00:{second:02}.000Z").into();
        transcript += &format!("{row}\n");
    }
    transcript.into_bytes()
}

fn claudes(text: &str) -> Vec<Value> {
    let row =
        |kind: &str, content: Value| json!({ "type": kind, "isSidechain": false, "message": { "content": content } });
    let mut rows = Vec::new();
    for (tool, input, report) in [
        ("Skill", json!({}), json!({ "commandName": "release" })),
        ("ExitPlanMode", json!({}), json!({ "plan": text, "isAgent": false })),
        ("Bash", json!({ "command": text }), json!({})),
        ("Agent", json!({ "description": text }), json!({})),
    ] {
        rows.push(row("assistant", json!([{ "type": "tool_use", "id": tool, "name": tool, "input": input }])));
        let mut result = row("user", json!([{ "type": "tool_result", "tool_use_id": tool, "content": text }]));
        result["toolUseResult"] = report;
        rows.push(result);
    }
    let mut skill = row("user", json!([{ "type": "text", "text": text }]));
    skill["isMeta"] = true.into();
    skill["sourceToolUseID"] = "Skill".into();
    let mut reply = row("assistant", json!([{ "type": "text", "text": text }]));
    reply["message"]["stop_reason"] = "end_turn".into();
    rows.extend([skill, reply, row("user", text.into())]);
    rows
}

fn copilots(text: &str) -> Vec<Value> {
    let row = |kind: &str, data: Value| json!({ "type": kind, "data": data });
    let plan = json!({ "responseKind": "exit_plan_mode", "planContent": text, "approved": true });
    let mut rows = vec![
        row("skill.invoked", json!({ "name": "release", "content": text })),
        row("human_response.recorded", json!({ "actor": "human_response", "response": plan })),
    ];
    for (tool, arguments) in [("bash", json!({ "command": text })), ("task", json!({ "description": text }))] {
        rows.push(row("tool.execution_start", json!({ "toolCallId": tool, "toolName": tool, "arguments": arguments })));
        let result = json!({ "toolCallId": tool, "success": true, "result": { "content": text } });
        rows.push(row("tool.execution_complete", result));
    }
    rows.push(row("assistant.message", json!({ "content": text, "toolRequests": [] })));
    rows.push(row("user.message", json!({ "content": text, "delivery": "idle" })));
    rows
}
