//! How many exact names the host's compaction loses, with and without rotate's working set.
//!
//! It takes folders of real transcripts, of either host. It plays each compaction in them to the binary's hooks, and
//! looks at the file names, identifiers and hashes from before it that the next calls use. It reads the transcripts and
//! finds the names with code of its own, so that a kind of name which rotate overlooks counts as missing.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::sandbox::{Host, Sandbox};
use crate::transcripts;
use regex::bytes::Regex;
use serde_json::{Value, json};

const NEXT_CALLS: usize = 30;
const MAX_PERCENT: usize = 40;
const MAX_APPENDIX_CHARS: usize = 10_000;

/// In order: a file name, a hash, `snake_case` and `camelCase`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "c|cc|conf|cpp|cs|css|csv|dart|env|go|h|html|ini|java|js|json|jsonl|jsx|kt|lock|log|lua|md|mdx|mjs|\
        output|php|png|ps1|py|rb|rs|scss|sh|sql|svg|swift|toml|ts|tsx|txt|vue|xml|yaml|yml";
    let forms = format!(r"\w[\w.-]*\.({endings})|[0-9a-f]{{7,40}}|[A-Za-z_]\w*_\w+|[A-Za-z]\w*[a-z][A-Z]\w*");
    Regex::new(&format!(r"(?-u)\b({forms})\b")).unwrap()
});

/// What one line of a transcript adds to the main agent's conversation.
enum Part {
    Prompt(String),
    Call(String),
    Other(String),
    CompactionBegins,
    Summary(String),
}

#[derive(Default)]
struct Tally {
    compactions: usize,
    used: usize,
    missing_alone: usize,
    missing_with_rotate: usize,
    appendix_chars: Vec<usize>,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.compactions += other.compactions;
        self.used += other.used;
        self.missing_alone += other.missing_alone;
        self.missing_with_rotate += other.missing_with_rotate;
        self.appendix_chars.extend(&other.appendix_chars);
    }

    fn largest_appendix(&self) -> usize {
        self.appendix_chars.iter().copied().max().unwrap_or(0)
    }

    fn print(&mut self, title: &str) {
        self.appendix_chars.sort_unstable();
        let median = self.appendix_chars.get(self.compactions / 2).copied().unwrap_or(0);
        let percent = 100.0 * self.missing_with_rotate as f64 / self.missing_alone.max(1) as f64;
        println!(
            "| {title} | {} | {} | {} | {} | {percent:.0}% | {median}, {} |",
            self.compactions,
            self.used,
            self.missing_alone,
            self.missing_with_rotate,
            self.largest_appendix()
        );
    }
}

pub fn meets_targets(folders: &[String]) -> bool {
    if folders.is_empty() {
        println!("The benchmark of names needs real transcripts: scripts/bench names FOLDER...");
        return true;
    }
    println!(
        "| Folder | Compactions | Names used again | Missing from the summary | Missing with rotate | Share | Appendix: \
         median, largest |\n|---|---|---|---|---|---|---|"
    );
    let mut all = Tally::default();
    for folder in folders {
        let mut tally = Tally::default();
        for transcript in transcripts::under(Path::new(folder)) {
            measure_transcript(&transcript, &mut tally);
        }
        tally.print(folder);
        all.add(&tally);
    }
    all.print("All");
    if all.compactions == 0 {
        println!("No transcript there has a compaction with calls after it.");
        return false;
    }
    let has_few_missing = all.missing_with_rotate * 100 <= all.missing_alone * MAX_PERCENT;
    if has_few_missing && all.largest_appendix() <= MAX_APPENDIX_CHARS {
        return true;
    }
    println!("Missed the target: a share of at most {MAX_PERCENT}%, in at most {MAX_APPENDIX_CHARS} characters.");
    false
}

fn measure_transcript(path: &Path, tally: &mut Tally) {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    if !text.contains("\"isCompactSummary\"") && !text.contains("\"session.compaction_complete\"") {
        return;
    }
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let rows = Vec::from_iter(lines.iter().map(|line| serde_json::from_str::<Value>(line).unwrap_or_default()));
    let host = if rows.iter().any(|row| row["type"] == "user.message") { Host::Copilot } else { Host::Claude };
    let parts = Vec::from_iter(rows.iter().map(host.pick::<fn(&Value) -> Vec<Part>>(claude_parts, copilot_parts)));
    let project = rows.iter().find_map(|row| row["cwd"].as_str().or(row["data"]["context"]["cwd"].as_str()));

    let mut earlier = HashSet::new();
    let mut begins = 0;
    for (index, part) in parts.iter().enumerate().flat_map(|(index, row)| row.iter().map(move |part| (index, part))) {
        match part {
            Part::Prompt(text) | Part::Call(text) | Part::Other(text) => earlier.extend(names(text)),
            Part::CompactionBegins => begins = index,
            Part::Summary(summary) => {
                let next = NextCalls::of(&parts[index..]);
                // A session that began as a copy may have nothing before its summary.
                if next.count > 0 && !earlier.is_empty() {
                    let appendix = appendix(host, project, &lines[..begins].concat(), &lines[begins..=index].concat());
                    tally.add(&judged(&earlier, &next, summary, &appendix));
                }
            }
        }
    }
}

/// The names in the calls that follow a compaction.
#[derive(Default)]
struct NextCalls<'a> {
    count: usize,
    names: HashSet<&'a str>,
    /// In mid-turn, rotate can add the working set only after the first call. These names were needed before that.
    too_early: HashSet<&'a str>,
}

impl<'a> NextCalls<'a> {
    fn of(rows: &'a [Vec<Part>]) -> Self {
        let mut next = Self::default();
        let mut is_delivered = false;
        for part in rows.iter().flatten() {
            match part {
                Part::Prompt(_) => is_delivered = true,
                Part::Other(_) => is_delivered |= next.count > 0,
                Part::Call(text) if next.count < NEXT_CALLS => {
                    next.count += 1;
                    next.names.extend(names(text));
                    next.too_early.extend(names(text).filter(|_| !is_delivered));
                }
                _ => {}
            }
        }
        next
    }
}

fn judged(earlier: &HashSet<&str>, next: &NextCalls, summary: &str, appendix: &str) -> Tally {
    let used = Vec::from_iter(next.names.intersection(earlier).copied());
    let in_summary: HashSet<_> = names(summary).collect();
    let in_appendix: HashSet<_> = names(appendix).filter(|name| !next.too_early.contains(name)).collect();
    let missing = Vec::from_iter(used.iter().filter(|name| !in_summary.contains(*name)));
    Tally {
        compactions: 1,
        used: used.len(),
        missing_alone: missing.len(),
        missing_with_rotate: missing.iter().filter(|name| !in_appendix.contains(**name)).count(),
        appendix_chars: vec![appendix.chars().count()],
    }
}

/// The appendix that the hooks give after a compaction. The user's words, which they restate too, are not counted.
fn appendix(host: Host, project: Option<&str>, before: &str, compaction: &str) -> String {
    let sandbox = Sandbox::new(host);
    // The size in a real transcript must not bring on the guard.
    sandbox.set("ROTATE_BUDGET_TOKENS", "900000");
    let session = sandbox.launch().prompted();
    match project {
        Some(project) => session.append(moved(before, project, &sandbox.project.to_string_lossy())),
        None => session.append(before),
    }
    match host {
        Host::Claude => session.parts("SessionStart-compact", 1..=8),
        Host::Copilot => session.send("preCompact.auto", json!({})),
    };
    session.append(compaction);
    // The user's words may take up some of these events.
    let said = (0..9).fold(String::new(), |said, _| said + &session.prompt("Go on").agent);
    crate::notes::framed("appendix", &said).concat()
}

/// The transcript with the project's folder in another place.
fn moved(transcript: &str, from: &str, to: &str) -> String {
    let in_json = |path: &str| json!(path).to_string().trim_matches('"').to_owned();
    let [from, to] = [from, to].map(in_json);
    transcript.replace(&format!(r"{from}\\"), &format!("{to}/")).replace(&from, &to)
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let found = NAME.find_iter(text.as_bytes()).map(|found| &text[found.range()]);
    found.filter(|name| name.len() >= 5 && !name.bytes().all(|byte| byte.is_ascii_digit()))
}

fn claude_parts(row: &Value) -> Vec<Part> {
    let content = &row["message"]["content"];
    if row["isSidechain"] == true {
        Vec::new()
    } else if row["subtype"] == "compact_boundary" {
        vec![Part::CompactionBegins]
    } else if row["isCompactSummary"] == true {
        vec![Part::Summary(strings(content))]
    } else if let Some(blocks) = content.as_array() {
        blocks.iter().filter_map(|block| claude_block(row, block)).collect()
    } else {
        Vec::from_iter(content.as_str().map(|text| claude_text(row, text)))
    }
}

fn claude_block(row: &Value, block: &Value) -> Option<Part> {
    match block["type"].as_str()? {
        "tool_use" => Some(Part::Call(strings(&block["input"]))),
        "tool_result" => Some(Part::Other(strings(&block["content"]))),
        "text" => Some(claude_text(row, block["text"].as_str()?)),
        _ => None,
    }
}

fn claude_text(row: &Value, text: &str) -> Part {
    if row["type"] == "user" && row["isMeta"] != true { Part::Prompt(text.into()) } else { Part::Other(text.into()) }
}

fn copilot_parts(row: &Value) -> Vec<Part> {
    let data = &row["data"];
    let part = match row["type"].as_str().filter(|_| row["agentId"].is_null()) {
        Some("user.message") => Part::Prompt(strings(&data["content"])),
        Some("assistant.message") => Part::Other(strings(&data["content"])),
        Some("tool.execution_start") => Part::Call(strings(&data["arguments"])),
        Some("tool.execution_complete") => Part::Other(strings(&data["result"]["content"])),
        Some("session.compaction_start") => Part::CompactionBegins,
        Some("session.compaction_complete") if data["success"] == true => {
            Part::Summary(strings(&data["summaryContent"]))
        }
        _ => return Vec::new(),
    };
    vec![part]
}

/// All the strings in a value, one a line.
fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(values) => values.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}
