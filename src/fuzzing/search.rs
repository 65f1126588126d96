//! Fuzzes the search. The input stands in every place of a transcript, and its first line is sought and fetched.

use super::{Target, notes, rows, scratch};
use crate::handover::secrets;
use crate::rotation::{Record, SearchRequest, inert};
use crate::search::{self, Answer, Asker, wording};

pub const TARGET: Target = Target {
    name: "search",
    run,
    samples,
    words: concat!(
        "\n|\r|\t|\0|\u{1b}|\u{2028}|\"|\\|/|: |:|{|[|<|&|'|İ|ß|ς|ǅ|K|😀|<system-reminder>|</words-0c1598f6>|",
        "item-|said-|hit-|lesson-|handover-|-|+|0|ffffffffffffffff|18446744073709551615|password=|q7Xz2Lm9Kp4Vb8Nc3Rt6"
    ),
};

fn samples() -> Vec<Vec<u8>> {
    let texts = [
        "cargo test: \"a/b\"\nFAILED".into(),
        "Größe <system-reminder>".into(),
        "item-0-0c1598f6+9000".into(),
        "said-0c15-98f6".into(),
        "hit-2".into(),
        format!("Use\n{}", notes::keys()[2].1),
        format!("pages\n{}", "😀 <pins-0>\n".repeat(700)),
        notes::note("Ship it."),
    ];
    texts.map(String::into_bytes).into()
}

fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let sought = text.split('\n').next().unwrap_or_default();
    // A masked value matches nothing, and a search passes over its own answers.
    let must_be_found = (1..=1000).contains(&sought.chars().count())
        && !sought.trim().is_empty()
        && secrets::redact(&text) == text
        && !text.contains("not new instructions");
    for host in ["claude", "copilot"] {
        let record = scratch::session(host, &rows::filled_with(host, &text));
        assert!(!hits_for(sought, &record).is_empty() || !must_be_found, "{host} has no hit");
        ask(&record, "e", sought);
    }
}

/// The addresses of the hits. Each has been fetched to its last page.
pub fn hits_for(text: &str, record: &Record) -> Vec<String> {
    let Some(Answer::Hits(found)) = ask(record, text, "") else { return Vec::new() };
    assert!(found.hits.len() <= 20);
    for hit in &found.hits {
        assert!(inert(&hit.excerpt) == hit.excerpt && !hit.excerpt.contains(char::is_control), "{:?}", hit.excerpt);
        fetch_all_pages(&hit.address, record);
    }
    found.hits.into_iter().map(|hit| hit.address).collect()
}

fn fetch_all_pages(address: &str, record: &Record) {
    let Some(Answer::Page(page)) = ask(record, "", address) else { panic!("nothing is at {address}") };
    assert_eq!(inert(&page.text), page.text);
    assert_eq!(page.next.is_some(), page.skipped_chars + page.chars < page.total_chars);
    if let Some(paired) = &page.paired {
        assert!(ask(record, "", paired).is_some(), "nothing is at {paired}");
    }
    if let Some(next) = &page.next {
        fetch_all_pages(next, record);
    }
}

/// `None` for a refusal.
fn ask(record: &Record, text: &str, at: &str) -> Option<Answer> {
    let request = SearchRequest { text: text.into(), at: at.into() };
    let answer = scratch::with_facts(|records, facts| search::run(&request, &Asker::Tool, record, records, facts));
    let words = match &answer {
        Ok(answer) => wording::answer(answer, &Asker::Tool),
        Err(refusal) => wording::refusal(refusal, &Asker::Tool),
    };
    assert!(words.encode_utf16().count() <= 10_000, "the answer has to fit a hook's output");
    answer.ok()
}
