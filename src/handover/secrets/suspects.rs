//! Values that are set as a password or a key, but that look like an identifier, as in `DB_PASSWORD=myDog_Rex`.
//!
//! Masking those in every text would damage code. But a list of names copies just such words, and can do without some.

use super::names::{Holds, holds};
use super::randomness::is_stand_in;

/// Only this much is looked at on each side of a sign, which keeps the search linear.
const REACH: usize = 100;

pub fn find(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr2_iter(b'=', b':', text.as_bytes()).filter_map(|sign| value_at(text, sign))
}

fn value_at(text: &str, sign: usize) -> Option<&str> {
    let before = text[text.ceil_char_boundary(sign.saturating_sub(REACH))..sign].trim_end_matches([' ', '"', '\'']);
    let name = before.rsplit(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next()?;
    holds(name.as_bytes(), &[]).filter(|holds| *holds != Holds::PerhapsSecret)?;

    let after = &text[sign + 1..text.floor_char_boundary(sign + REACH)];
    let unquoted = after.trim_start_matches(' ').strip_prefix(['"', '\'']);
    let rest = unquoted.unwrap_or(after.trim_start_matches(' '));
    let value = rest.split(|letter: char| letter.is_whitespace() || matches!(letter, '"' | '\'' | '`')).next()?;
    let is_setting = text.as_bytes()[sign] == b'=' && !after.starts_with(' ');
    let is_code = value.contains(['(', ')', '[', ',', ';']) || !is_setting && !value.contains(char::is_numeric);
    Some(value).filter(|value| (unquoted.is_some() || !is_code) && !is_stand_in(value.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_suspect_and_code_is_not() {
        let settings = "DB_PASSWORD=my_dog --password=myDog\n\"apiKey\": \"someKey\",\npassword: my_dog7\n";
        assert_eq!(Vec::from_iter(find(settings)), ["my_dog", "myDog", "someKey", "my_dog7"]);
        let code =
            "password = hashed_password\napiKey: ApiKey; f(password=old_one) DB_PASSWORD=$OTHER user=my_dog 密码:";
        assert_eq!(find(code).next(), None);
    }
}
