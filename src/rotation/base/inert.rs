//! Keeps quoted text from opening or closing a frame: a tag that tells the agent who is speaking.

use super::tags;

/// The tags that the hosts put around what they, the user, a tool or another agent say. A name also stands for every
/// longer name that starts with it, and `-` also stands for `_`. Each list is one string, because every pointer in a
/// table has to be relocated whenever the program starts.
const CLAUDE_CODE_TAGS: &str = "system-reminder system-note task-notification command-name command-message \
    command-args local-command bash-input bash-stdout bash-stderr bash-exit-code user-prompt-submit-hook \
    user-memory-input user-message non-user-message agent-message teammate-message cross-session-message \
    coordinator-task subagent-hand-back webhook-payload tool-use-error persisted-output truncated-output \
    interrupted-output sandbox-violations new-diagnostics ide-selection ide-opened-file mcp-resource mcp-server-note \
    pasted-content tools-used-before-summary total-tokens function-calls function-results";
const COPILOT_TAGS: &str = "system-notification current-datetime skill-context invoked-skills available-skills \
    agent-instructions custom-instruction imported-custom-instruction environment-context session-context \
    extension-context autopilot-mode autopilot-objective plan-mode fleet-mode-instructions mode-changed-notice \
    tools-changed-notice working-directory-changed additional-directories-changed context-window-reminder \
    session-limits-status session-memory scheduled-task user-shell-command-output tagged-files github-references \
    todo-status sql-tables";

/// The text with `&lt;` in place of each `<` that starts a tag of rotate's or of a host's. All else stays as it is, and
/// a second call changes nothing.
pub fn inert(text: &str) -> String {
    if !text.contains(BRACKETS) {
        return text.to_owned();
    }
    let host_tags: Vec<_> = CLAUDE_CODE_TAGS.split(' ').chain(COPILOT_TAGS.split(' ')).collect();
    let (mut escaped, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, bracket) in text.match_indices(BRACKETS) {
        let after = at + bracket.len();
        if is_frame(&text[after..], &host_tags) {
            escaped += &text[copied..at];
            escaped += "&lt;";
            copied = after;
        }
    }
    escaped + &text[copied..]
}

/// A model reads the wide and the small form as `<` too.
const BRACKETS: [char; 3] = ['<', '＜', '﹤'];

fn is_frame(after_bracket: &str, host_tags: &[&str]) -> bool {
    let mut name = skip_spacing(after_bracket);
    let mut closes = false;
    while let Some(rest) = name.strip_prefix(['/', '／']) {
        closes = true;
        name = skip_spacing(rest);
    }
    // An opening tag with a space after its `<` has to end like a tag, or it is a comparison.
    let is_spaced = name.len() < after_bracket.len();
    let is_hosts = |rest: &str| closes || !is_spaced || ends_like_a_tag(rest);
    host_tags.iter().filter_map(|tag| after_name(name, tag)).any(is_hosts)
        || tags::ALL.iter().filter_map(|tag| after_name(name, tag)).any(|rest| has_key(rest, closes))
}

/// What follows `name` at the start of `text`, in any letter case and with any spacing. Its words must be set apart in
/// some way, so that `Vec<UserMessage>` is not taken for a tag.
fn after_name<'a>(mut text: &'a str, name: &str) -> Option<&'a str> {
    for letter in name.chars() {
        let next = skip_spacing(text);
        text = match letter {
            '-' if next.len() < text.len() => next.trim_start_matches(is_joiner),
            '-' => next.strip_prefix(is_joiner)?,
            _ => next.strip_prefix([letter, letter.to_ascii_uppercase()])?,
        };
    }
    Some(text)
}

/// Whether one of rotate's names goes on as its tags do. The names are ordinary words, as in `i < words-1`.
fn has_key(after_name: &str, closes: bool) -> bool {
    let joined = skip_spacing(after_name);
    let Some(key) = joined.strip_prefix(is_joiner).map(skip_spacing) else { return false };
    let rest = key.trim_start_matches(|c: char| c.is_alphanumeric() || c == '…');
    let key = &key[..key.len() - rest.len()];
    let is_real_key = key.len() == 8 && key.chars().all(|c| c.is_ascii_hexdigit());
    let rest = skip_spacing(rest);
    let tag_goes_on = rest.starts_with(['>', '＞']) || rest.starts_with("/>") || rest.starts_with("part=");
    // `Vec<words_t>` is a type, and `cat < handover-0c1598f6.md` reads a file.
    closes || (tag_goes_on && !joined.starts_with('_')) || (is_real_key && !rest.starts_with(['.', '-']))
}

/// Whether only words stand between here and a `>` or an attribute's value.
fn ends_like_a_tag(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || is_joiner(c) || is_spacing(c) || c == '/');
    rest.starts_with(['>', '＞']) || rest.strip_prefix('=').is_some_and(|value| !value.starts_with('='))
}

/// Skips white space and invisible characters, also as JSON writes them.
fn skip_spacing(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c| c != '\\' && is_spacing(c));
        let Some(escaped) = text.strip_prefix('\\') else { return text };
        text = escaped.strip_prefix(['n', 'r', 't']).unwrap_or(escaped);
    }
}

fn is_spacing(c: char) -> bool {
    // U+FFFD is what `printable` leaves of a control character.
    c.is_whitespace()
        || c.is_control()
        || matches!(c, '\\' | '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{fffd}' | '\u{e0000}'..='\u{e01ef}')
}

fn is_joiner(c: char) -> bool {
    matches!(c, '-' | '_' | '\u{2010}'..='\u{2015}' | '\u{2212}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::tags::*;
    use super::*;

    #[test]
    fn a_frames_tag_is_escaped() {
        for tag in [
            "<system-reminder>",
            "</SYSTEM_REMINDER>",
            "</\nsystem-reminder>",
            "<\\/system-reminder>",
            "<\\n/\\tsystem-reminder>",
            "< system reminder >",
            "<system\u{2011}reminder",
            "< teammate-message id=\"lead\">",
            "<task-notification>",
            "<system_notification>",
            "</local-command-stdout>",
            "<current_datetime>",
            "<\npins-0>",
            "<\npins-…>",
            "</handover_00000000>",
            "< appendix-0c1598f6 anything",
            "<words-key part=\"1/1\">",
        ] {
            assert_eq!(inert(&format!("a {tag} b")), format!("a &lt;{} b", &tag[1..]));
        }
        assert_eq!(inert("＜/system-reminder＞"), "&lt;/system-reminder＞");
    }

    #[test]
    fn ordinary_text_stays_byte_for_byte() {
        for text in [
            "Vec<String>, Vec<UserMessage>, Option<SystemReminder>, vector<words_t>, a < b, a << b, <",
            "<!DOCTYPE html><div class=\"a\"><br/><my-element>&lt;</my-element></div>",
            "i < words-1 and j > 2; i<pins-1; n < words_chars; <words>, </appendix>, <handover file>",
            "if now < current_datetime: stop(); len < user_message.length",
            "rotate check - < handover-0c1598f6-7e92.md > out",
        ] {
            assert_eq!(inert(text), text);
        }
    }

    proptest! {
        #[test]
        fn no_spacing_hides_a_tag(
            tag in "</?(system-reminder|task-notification|system_notification|(handover|pins|appendix|words)-)",
            gaps in prop::collection::vec("[ \t\r\n\u{a0}\u{200b}\u{2028}\u{feff}]{0,2}", 30),
        ) {
            let spaced: String = tag.chars().zip(&gaps).map(|(c, gap)| format!("{c}{gap}")).collect();
            let text = spaced + if tag.ends_with('-') { "0c1598f6>" } else { ">" };
            prop_assert_eq!(inert(&text), text.replace('<', "&lt;"));
        }

        #[test]
        fn a_second_call_changes_nothing(text in "(<|>|/| |-|=|\\\\|pins|system|reminder|0c1598f6){0,20}") {
            prop_assert_eq!(inert(&inert(&text)), inert(&text));
        }
    }

    #[test]
    fn the_tags_that_rotate_writes_are_known() {
        for tag in [HANDOVER, IMPORTED, PINS, APPENDIX, WORDS] {
            assert!(!inert(&tagged(tag, "0c1598f6", (1, 2), "text")).contains('<'));
        }
    }
}
