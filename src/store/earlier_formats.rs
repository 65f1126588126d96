//! Reads what earlier releases stored, by rewriting its JSON into the present form. Nothing is written in these formats.
//!
//! Formats 1 and 2 kept every session as one flat record. Format 2 is format 1 with more fields, so a field may be missing.
//! An ended leg, a rebuilt handover and a file's handover were such records too, told apart by their ids.

use serde_json::{Value, json};

use crate::rotation::Source;

/// `None` for a record that only marked a pruned handover.
pub fn record(old: &Value) -> Option<Value> {
    let source = old["id"].as_str().and_then(|id| Source::try_from(id.to_owned()).ok());
    let writer = match &source {
        None | Some(Source::Live(_)) => return Some(json!({ "session": session_record(old) })),
        Some(_) if old["handover"].is_null() => return None,
        Some(other) => other.session().map(|id| session(old, json!(id))),
    };
    Some(json!({ "parcel": {
        "source": source, "writer": writer, "subfolder": or(&old["subfolder"], ""),
        "handover": handover(&old["handover"]), "chain": chain(old), "size": size(old),
    } }))
}

/// The user's messages were a plain list, which held those of all earlier legs too.
pub fn words(list: &str) -> String {
    format!("{{\"messages\":{list}}}")
}

/// The name that format 1 gave to the file for a host process. A host may have been open since then.
pub fn seat_name(host: &str, pid: u32, started: &str) -> String {
    format!("{host}-{pid}-{started}.json")
}

fn session_record(old: &Value) -> Value {
    let guard = &old["guard"];
    let streak = &old["chain"];
    json!({
        "work": {
            "session": session(old, old["id"].clone()),
            "size": size(old),
            "note": {
                "request": request(old),
                "handover": (!old["handover"].is_null()).then(|| handover(&old["handover"])),
                "file": { "digest": old["file_digest"], "modified": old["file_modified"] },
            },
            "chain": chain(old),
        },
        "inbox": { "waiting": waiting(old), "prompt_text": old["prompt_text"] },
        "switch": {
            "attempts": each(&old["attempts"], attempt),
            "streak": {
                "clears": streak["rotations"], "swaps": 0, "last_handover": streak["last_handover"],
                "expected_prompt": streak["kickoff"], "has_repeated": streak["stopped_by"] == "same_handover",
            },
            "autopilot": { "objective": old["objective"], "completion_requested": old["completion_requested"] },
            "method": old["method"],
            "failed_swaps": or(&old["leg"]["failed_swaps"], 0),
        },
        "guard": {
            "last_band": guard["last_band"], "user_told": guard["user_told"], "hold_back_spent": guard["held_back"],
            "denials": guard["denials"], "rewrite_requests": guard["rewrite_requests"],
        },
        "last_list": old["listed"],
    })
}

fn session(old: &Value, id: Value) -> Value {
    let leg = &old["leg"];
    let unattended = if old["driven"] == true { "driven" } else { "unattended" };
    json!({
        "id": id, "host": old["host"], "project": old["project"], "project_mark": old["project_mark"],
        "subfolder": or(&old["subfolder"], ""), "transcript": old["transcript"], "process": old["process"],
        "attendance": if old["attended"] == true { "interactive" } else { unattended },
        "limits": old["gauge"],
        "lifecycle": {
            "opened": old["opened"], "ended": old["ended"], "replaced": old["retired"],
            "released": old["guard"]["released"], "off": old["off"] == true, "warnings": old["told"],
        },
        "lineage": {
            "unlinked_since": old["unlinked_since"], "awaits_copy": old["awaits_copy"] == true,
            "ended_for_plan": old["ended_for_plan"] == true,
        },
        "origin": {
            "earlier_legs": or(&leg["earlier_legs"], 0), "began": or(&leg["began"], json!({ "at": 0, "offset": 0 })),
            "running": each(&leg["running"], running_work), "lasting_lines": or(&leg["lasting_lines"], json!([])),
            "untold": leg["untold"],
        },
    })
}

fn size(old: &Value) -> Value {
    let start = match &old["inherited"] {
        Value::Null => json!("without_handover"),
        inherited => json!({ "from_handover": inherited["starting_tokens"] }),
    };
    json!({
        "meter": { "health": or(&old["meter"], "working"), "compacted_at": old["compacted_at"], "start": start },
        "chosen": old["chain_budget"], "told_too_small": old["told"]["crowded_start"], "last_budget": old["budget"],
        "is_refused": false,
    })
}

fn request(old: &Value) -> Value {
    let guard = &old["guard"];
    let stage = match &old["request"] {
        Value::Null => json!("closed"),
        open if open["by_user"] == true => json!({ "commanded": open }),
        open => json!({ "open": open }),
    };
    let rewrite = json!({
        "after_background_work": guard["background_news"], "clear_was_waiting": guard["attempt_interrupted"],
        "is_asked": guard["rewrite_asked"] == true,
    });
    json!({
        "stage": stage, "asked_by": old["origin"], "write": old["writing"],
        "rewrite": (guard["rewrite_due"] == true).then_some(rewrite),
        "user_spoke_last": old["just_prompted"], "noticed": guard["agent_told"],
    })
}

fn handover(old: &Value) -> Value {
    let state = if !old["delivered_to"].is_null() {
        json!({ "delivered": { "to": old["delivered_to"], "outdated_by": old["outdated"] } })
    } else if old["dropped"] == true {
        json!({ "dropped": { "outdated_by": old["outdated"] } })
    } else if !old["outdated"].is_null() {
        json!({ "outdated": { "cause": old["outdated"], "user_told": old["user_told"] } })
    } else {
        json!({ "ready": { "is_considered": old["user_told"] } })
    };
    let mut carry_over = old["carried"].clone();
    if let Some(surviving) = carry_over.get_mut("surviving") {
        *surviving = each(surviving, running_work);
    }
    // The content's fields stood beside the others, under the same names.
    json!({
        "content": old, "state": state, "carry_over": carry_over, "seen_in": or(&old["seen_in"], json!([])),
        "announced": old["announced"], "words": Vec::from_iter(old["words"].as_str()), "delivery": old["delivery"],
        "log_entry": old["log_entry"],
    })
}

fn chain(old: &Value) -> Value {
    let texts = old["pins"].as_array().into_iter().flatten().enumerate();
    let pins = texts.map(|(index, text)| {
        json!({ "text": text, "quote": old["pin_quotes"][index], "from_file": old["pins_from_file"][index] == true })
    });
    json!({
        "pins": { "pins": Vec::from_iter(pins), "unpinned": old["unpinned"], "agent_is_behind": old["pins_due"] },
        "previous": old["follows"],
        "words": {
            "keys": Vec::from_iter(old["words"].as_str()), "first_prompt": old["first_prompt"],
            "are_due": old["words_due"] == true,
        },
        "log": or(&old["log"], json!([])),
    })
}

fn waiting(old: &Value) -> Value {
    let parts = &old["outbox"];
    if !old["awaits"].is_null() {
        json!({ "expected_from": old["awaits"] })
    } else if parts.as_array().is_some_and(|parts| parts.iter().all(Value::is_null)) {
        json!("none")
    } else if old["restating"] == true {
        json!({ "restating": parts })
    } else {
        json!({ "in_parts": parts })
    }
}

fn attempt(old: &Value) -> Value {
    let was_ordered = old["stage"] != "waiting";
    let stage = match &old["ending"] {
        Value::Null if was_ordered => json!("ordered"),
        Value::Null => json!({ "waiting": { "for_work": old["waits_for"], "idle_since": old["idle_since"] } }),
        ending if ending == "delivered" => json!({ "delivered": { "prompt_ordered": old["stage"] == "prompting" } }),
        failure => {
            json!({ "failed": { "failure": failure, "was_ordered": was_ordered, "user_told": old["user_told"] } })
        }
    };
    json!({
        "method": old["method"], "then": old["then"], "started_at": old["started_at"], "deadline": old["deadline"],
        "job": old["job"], "stage": stage,
    })
}

/// Running work was a line of the form `KIND ID (TIMING): TASK`, whose last two parts could be missing.
fn running_work(line: &Value) -> Value {
    let line = line.as_str().unwrap_or_default();
    let (name, task) = line.split_once(": ").unwrap_or((line, ""));
    let (kind, rest) = name.split_once(' ').unwrap_or((name, ""));
    let (id, timing) = match rest.split_once(" (") {
        Some((id, timing)) => (id, timing.strip_suffix(')')),
        None => (rest, None),
    };
    json!({ "kind": kind, "id": id, "timing": timing, "task": task })
}

fn each(list: &Value, convert: fn(&Value) -> Value) -> Value {
    list.as_array().into_iter().flatten().map(convert).collect()
}

fn or(value: &Value, default: impl Into<Value>) -> Value {
    if value.is_null() { default.into() } else { value.clone() }
}
