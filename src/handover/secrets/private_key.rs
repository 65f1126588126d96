//! Private keys in the armour of PEM, OpenSSH, PGP and PuTTY, also when they are quoted, indented or cut short.

use memchr::memmem::Finder;

use super::common::{Secret, contains, run_of};
use super::randomness::could_be_generated;

/// The most bytes between the opening line and the key's data. Headers may stand there.
const MAX_HEADER_BYTES: usize = 200;
/// The most bytes between two lines of data: the line end, quotes, indentation and a short line.
const MAX_GAP_BYTES: usize = 60;
const MIN_LINE_BYTES: usize = 40;

pub fn find(text: &[u8]) -> Vec<Secret> {
    let mut found = Vec::new();
    for (opening, is_armour) in [("BEGIN ", true), ("Private-Lines: ", false)] {
        let finder = Finder::new(opening);
        let mut openings = finder.find_iter(text).peekable();
        while let Some(start) = openings.next() {
            // Stopping at the next opening keeps the search linear.
            let block = &text[start..openings.peek().copied().unwrap_or(text.len())];
            if is_armour && !names_private_key(block) {
                continue;
            }
            if let Some(data_end) = end_of_data(block) {
                let dashes = text[..start].iter().rev().take(5).take_while(|&&byte| byte == b'-').count();
                let end = data_end + closing_line(&block[data_end..]).unwrap_or(0);
                found.push((start - dashes..start + end, "private key"));
            }
        }
    }
    found
}

fn is_title(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
}

fn names_private_key(block: &[u8]) -> bool {
    contains(run_of(block, is_title), b"PRIVATE KEY")
}

fn end_of_data(block: &[u8]) -> Option<usize> {
    let mut end = None;
    let mut at = 0;
    while at < block.len() && at <= end.map_or(MAX_HEADER_BYTES, |end| end + MAX_GAP_BYTES) {
        if block[at..].starts_with(b"--END") {
            break;
        }
        let line = run_of(&block[at..], |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        // A hash or a path in the sentence after the opening line is not data.
        let is_data = || line.iter().any(u8::is_ascii_uppercase) && could_be_generated(line);
        if line.len() >= MIN_LINE_BYTES && (end.is_some() || is_data()) {
            end = Some(at + line.len());
        }
        at += line.len().max(1);
    }
    end
}

/// The offset just after the closing line, if that comes next.
fn closing_line(rest: &[u8]) -> Option<usize> {
    let start = rest.windows(5).take(2 * MAX_GAP_BYTES).position(|window| window == b"-END ")? + 1;
    let dashes = start + run_of(&rest[start..], is_title).len();
    Some(dashes + run_of(&rest[dashes..], |byte| byte == b'-').len().min(5))
}
