//! Another plugin's hook may rewrite a prompt, for example to take a secret out. Copilot then keeps the prompt as it
//! was typed beside what the model got. What such a hook took out must not reach the model through rotate.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

const REMOVED: &str = "[removed by a hook]";
/// Past this time the comparison gets coarser, which can only remove more.
const PATIENCE: Duration = Duration::from_millis(200);

/// The typed text without the words that the sent text lacks. Nothing that only the sent text has is added.
pub fn surviving_part(typed: &str, sent: &str) -> String {
    let (starts, typed_words): (Vec<_>, Vec<_>) = words(typed).unzip();
    let sent_words: Vec<_> = words(sent).map(|(_, word)| word).collect();
    let deadline = Instant::now() + PATIENCE;
    let mut is_kept = vec![false; typed_words.len()];
    for run in capture_diff_slices_deadline(Algorithm::Myers, &typed_words, &sent_words, Some(deadline)) {
        if run.tag() == DiffTag::Equal {
            is_kept[run.old_range()].fill(true);
        }
    }

    let mut surviving = String::new();
    let mut end = 0;
    for index in (0..typed_words.len()).filter(|index| is_kept[*index]) {
        surviving += &masked(&typed[end..starts[index]]);
        surviving += typed_words[index];
        end = starts[index] + typed_words[index].len();
    }
    surviving + &masked(&typed[end..])
}

/// The runs of letters and digits, each with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = text.split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty());
    runs.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// Takes what stands between two words that were kept. If a word has gone there, its punctuation goes too, since that
/// may be part of a secret.
fn masked(gap: &str) -> String {
    if gap.contains(char::is_alphanumeric) { gap.replacen(gap.trim(), REMOVED, 1) } else { gap.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_model_got_survives() {
        for (typed, sent, expected) in [
            ("Fix `a`,\n\tthen b. ", "<time>\n\nFix `a`,\n\tthen b. Added.", "Fix `a`,\n\tthen b. "),
            ("Use !p@ss-wörd! now", "Use *** now", "Use … now"),
            ("Use key=abc123 now", "Use key=abc now", "Use key… now"),
            ("a horse, then correct horse battery.", "a horse, then GONE.", "a horse, then …"),
            ("/demo with hunter2", "The \"/demo\" skill.\nARGUMENTS: with X\n</skill-context>", "/demo with …"),
            ("hunter2", "", "…"),
        ] {
            assert_eq!(surviving_part(typed, sent), expected.replace('…', REMOVED));
        }
    }
}
