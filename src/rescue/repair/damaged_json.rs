//! Reads one JSON object out of damaged bytes, even if it is split over several lines.

use anyhow::Result;

use crate::rescue::damage::{Kind, shared_kinds::*};
use crate::sys::line_reader::{LINE_LIMIT, Lines};

/// Limits the work on a line that holds nothing but opening brackets.
const MAX_DEPTH: usize = 128;

/// Text whose braces and quotes match like an object's. It may still be invalid JSON.
pub struct Candidate {
    pub text: String,
    pub end: u64,
    pub line_ends: u64,
    pub flaws: Vec<&'static Kind>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Between,
    AfterValue,
    InString,
    InEscape,
}

/// The object that starts with the brace at `start`. `None` if it never closes, or if a later line that is a row of
/// its own comes before it closes.
pub fn object_at(lines: &mut Lines, start: u64, is_row: impl Fn(&[u8]) -> bool) -> Result<Option<Candidate>> {
    let mut text = Vec::new();
    let mut flaws = Vec::new();
    let mut state = State::Between;
    let mut end = start;
    let mut depth = 0;
    let mut line_ends = 0;
    while end < lines.size && end - start < LINE_LIMIT && (depth > 0 || end == start) {
        let line = lines.rest(end)?;
        if end > start && is_row(line) {
            return Ok(None);
        }
        for &byte in line {
            end += 1;
            line_ends += u64::from(byte == b'\n');
            state = match (state, byte) {
                (_, 0) => {
                    add_once(&mut flaws, NUL_INSIDE);
                    continue;
                }
                (State::InString, ..0x20) => {
                    add_once(&mut flaws, RAW_NEWLINE);
                    let escaped = serde_json::to_vec(&char::from(byte))?;
                    text.extend(&escaped[1..escaped.len() - 1]);
                    continue;
                }
                (_, b'\n') => {
                    add_once(&mut flaws, RAW_NEWLINE);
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
                // A value directly after another value means that this row was cut off and the next one starts here.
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
        add_once(&mut flaws, BAD_UTF8);
        String::from_utf8_lossy(error.as_bytes()).into_owned()
    });
    Ok(Some(Candidate { text, end, line_ends, flaws }))
}

fn add_once(flaws: &mut Vec<&'static Kind>, flaw: &'static Kind) {
    if !flaws.contains(&flaw) {
        flaws.push(flaw);
    }
}
