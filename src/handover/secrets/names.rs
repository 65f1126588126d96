//! What a name such as `DB_PASSWORD`, `apiKey` or `--token` says about the value that it is given.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    /// A person may have chosen the value, so it can be short and need not look random.
    Password,
    /// Any random value counts as a secret, even a hash or a UUID.
    Secret,
    /// The word has other meanings too, as `key` and `token` have.
    PerhapsSecret,
}

/// Only the end of a longer name is read.
const MAX_NAME_BYTES: usize = 64;

/// `word_before` is the word before the name in a sentence, such as "API" in "API key".
pub fn holds(name: &[u8], word_before: &[u8]) -> Option<Holds> {
    if name.len() < 3 {
        return None;
    }
    let name = &name[name.len().saturating_sub(MAX_NAME_BYTES)..];
    let mut lower_name = [0; MAX_NAME_BYTES];
    let mut lower_before = [0; MAX_NAME_BYTES];
    let lower_name = lower_case(name, &mut lower_name);
    let mut before = lower_case(word_before, &mut lower_before);
    let is_constant = !name.iter().any(u8::is_ascii_lowercase);

    let mut holds = None;
    let mut start = 0;
    for end in 1..=name.len() {
        if !name[end - 1].is_ascii_alphabetic() {
            start = end;
        } else if ends_word(name, end) {
            let word = &lower_name[start..end];
            let is_compound = start > 0;
            holds = match meaning(word, before, is_compound, is_constant) {
                None if is_about_a_secret(word) => None,
                // `PASSWORD_MIN` and `tokenStart` may be about anything, while `API_KEY_PROD` is still a key.
                None if holds == Some(Holds::Password) => Some(Holds::Secret),
                None if holds == Some(Holds::PerhapsSecret) && !is_constant => None,
                meaning => meaning.or(holds),
            };
            before = word;
            start = end;
        }
    }
    // An id or encoded data can spell any short word by chance.
    holds.filter(|_| !ends_in_data(name))
}

fn ends_in_data(name: &[u8]) -> bool {
    let last_part = name.rsplit(|byte| b"_-.".contains(byte)).next().unwrap_or_default();
    last_part.len() >= 16 && super::randomness::looks_random(last_part)
}

fn lower_case<'a>(text: &[u8], buffer: &'a mut [u8; MAX_NAME_BYTES]) -> &'a [u8] {
    let lower = &mut buffer[..text.len().min(MAX_NAME_BYTES)];
    lower.copy_from_slice(&text[..lower.len()]);
    lower.make_ascii_lowercase();
    lower
}

fn ends_word(name: &[u8], end: usize) -> bool {
    match name[end - 1..] {
        [b'a'..=b'z', b'A'..=b'Z', ..] | [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z', ..] => true,
        [_, next, ..] => !next.is_ascii_alphabetic(),
        _ => true,
    }
}

fn meaning(word: &[u8], before: &[u8], is_compound: bool, is_constant: bool) -> Option<Holds> {
    let is_surely_secret = match word {
        b"passphrase" | b"passcode" | b"passwort" | b"kennwort" | b"senha" => return Some(Holds::Password),
        b"pass" | b"pwd" | b"pw" if is_compound || word == b"pwd" => return Some(Holds::Password),
        _ if word.ends_with(b"password") || word.ends_with(b"passwd") => return Some(Holds::Password),
        b"key" | b"token" if is_public(before) => return None,
        b"key" => grants_access(before) || (is_compound && is_constant),
        b"token" | b"secret" => is_compound || is_constant || grants_access(before),
        b"authorization" | b"bearer" => true,
        b"pat" if is_compound && is_constant => false,
        b"auth" | b"credential" | b"credentials" | b"creds" | b"pass" | b"salt" | b"cookie" | b"sig" => false,
        b"sessionid" | b"jsessionid" | b"phpsessid" => false,
        _ if word.strip_suffix(b"key").is_some_and(grants_access) => true,
        _ if word.strip_suffix(b"token").is_some_and(grants_access) || word.ends_with(b"secret") => true,
        _ => return None,
    };
    Some(if is_surely_secret { Holds::Secret } else { Holds::PerhapsSecret })
}

/// Words that make a key or a token a credential.
#[rustfmt::skip]
fn grants_access(word: &[u8]) -> bool {
    matches!(word,
        b"api" | b"access" | b"account" | b"admin" | b"app" | b"application" | b"auth" | b"bot" | b"client"
        | b"consumer" | b"deploy" | b"encryption" | b"hmac" | b"license" | b"master" | b"private" | b"priv"
        | b"refresh" | b"secret" | b"service" | b"session" | b"shared" | b"signing" | b"subscription" | b"write")
}

/// Words that make a key or a token an identifier.
#[rustfmt::skip]
fn is_public(word: &[u8]) -> bool {
    matches!(word,
        b"public" | b"pub" | b"publishable" | b"site" | b"host" | b"gpg" | b"idempotency" | b"cache" | b"dedup"
        | b"foreign" | b"partition" | b"sort" | b"row" | b"object" | b"routing" | b"project" | b"issue" | b"page"
        | b"next" | b"pagination" | b"continuation" | b"cursor" | b"sync" | b"cancellation" | b"request")
}

/// Words that turn the name of a secret into the name of a fact about it, as in `API_KEY_ID`.
#[rustfmt::skip]
fn is_about_a_secret(word: &[u8]) -> bool {
    matches!(word,
        b"id" | b"ids" | b"uuid" | b"name" | b"ref" | b"arn" | b"file" | b"path" | b"dir" | b"url" | b"uri"
        | b"endpoint" | b"address" | b"type" | b"algorithm" | b"version" | b"prefix" | b"pattern" | b"regex"
        | b"hash" | b"sha" | b"digest" | b"checksum" | b"fingerprint" | b"commit" | b"chars" | b"alphabet" | b"public"
        | b"ttl" | b"timeout" | b"lifetime" | b"expires" | b"expiry" | b"at" | b"format" | b"hasher")
}
