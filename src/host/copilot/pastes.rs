//! Copilot saves a large paste in the session's folder, and leaves only a tag with the file's path in the prompt.

use std::path::Path;

use crate::sys::files;

const OPENING: &str = "<pasted_content file=\"";
const MAX_BYTES: u64 = 16_000_000;

/// The prompt with each paste in its place. A tag whose file cannot be read stays.
pub fn restored(prompt: &str) -> String {
    let mut pieces = prompt.split(OPENING);
    let mut typed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match paste_and_rest(piece) {
            Some((paste, rest)) => typed.extend([&paste, rest]),
            None => typed.extend([OPENING, piece]),
        }
    }
    typed
}

fn paste_and_rest(after_opening: &str) -> Option<(String, &str)> {
    let (path, rest) = after_opening.split_once('"')?;
    let path = Path::new(path);
    let rest = rest.split_once(" />")?.1;
    // Pasted text can hold such a tag too, and must not pull in some other file.
    let is_hosts = path.file_name()?.to_str()?.starts_with("paste-")
        && path.parent()?.ends_with("files")
        && path.ancestors().nth(3)?.ends_with("session-state");
    if !is_hosts {
        return None;
    }
    Some((String::from_utf8_lossy(&files::read(path, MAX_BYTES).ok()?).into_owned(), rest))
}
