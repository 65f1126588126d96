//! Reads one JSON object out of damaged bytes, across line ends if need be.

use anyhow::Result;

use super::source::Lines;
use crate::host::repair::Flaw;
use crate::sys::lines::LINE_LIMIT;

/// Bounds the work on a line of nothing but opening brackets.
const MAX_DEPTH: usize = 128;

/// Text that has the outline of an object. Whether it is JSON is for the parser to say.
pub struct Candidate {
    pub text: String,
    pub end: u64,
    pub line_ends: u64,
    pub flaws: Vec<Flaw>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Between,
    AfterValue,
    InString,
    InEscape,
}

/// `None` if the bytes from the brace at `start` do not close as an object does, or only beyond a line that is a record.
pub fn object_at(lines: &mut Lines, start: u64, is_record: impl Fn(&[u8]) -> bool) -> Result<Option<Candidate>> {
    let (mut text, mut flaws) = (Vec::new(), Vec::new());
    let (mut state, mut depth, mut end, mut line_ends) = (State::Between, 0, start, 0);
    let mut note = |flaw| flaws.extend((!flaws.contains(&flaw)).then_some(flaw));
    while end < lines.size() && end - start < LINE_LIMIT && (depth > 0 || end == start) {
        let line = lines.rest(end)?;
        if end > start && is_record(line) {
            return Ok(None);
        }
        for &byte in line {
            end += 1;
            line_ends += u64::from(byte == b'\n');
            state = match (state, byte) {
                (_, 0) => {
                    note(Flaw::NulInside);
                    continue;
                }
                (State::InString, ..0x20) => {
                    note(Flaw::RawNewline);
                    let escaped = serde_json::to_vec(&char::from(byte))?;
                    text.extend(&escaped[1..escaped.len() - 1]);
                    continue;
                }
                (_, b'\n') => {
                    note(Flaw::RawNewline);
                    continue;
                }
                (State::InString, b'\\') => State::InEscape,
                (State::InString, b'"') => State::AfterValue,
                (State::InString | State::InEscape, _) | (State::Between, b'"') => State::InString,
                (_, b' ' | b'\t' | b'\r') => state,
                (_, b',' | b':') => State::Between,
                (_, b'}' | b']') => {
                    depth -= 1;
                    State::AfterValue
                }
                // This is where a torn record meets the next one.
                (State::AfterValue, _) => return Ok(None),
                (_, b'{' | b'[') if depth == MAX_DEPTH => return Ok(None),
                (_, b'{' | b'[') => {
                    depth += 1;
                    State::Between
                }
                _ => State::Between,
            };
            text.push(byte);
            if depth == 0 {
                break;
            }
        }
    }
    if depth > 0 {
        return Ok(None);
    }
    let text = String::from_utf8(text).unwrap_or_else(|error| {
        note(Flaw::BadUtf8);
        String::from_utf8_lossy(error.as_bytes()).into_owned()
    });
    Ok(Some(Candidate { text, end, line_ends, flaws }))
}
