//! Passwords and tokens before the `@` of a URL.

use super::common::{Secret, run_of};
use super::randomness::{is_stand_in, looks_random};

pub fn find(text: &[u8]) -> Vec<Secret> {
    memchr::memmem::find_iter(text, "://").filter_map(|at| credential(text, at + 3)).collect()
}

fn credential(text: &[u8], start: usize) -> Option<Secret> {
    let is_in_authority = |byte: u8| byte.is_ascii_graphic() && !b"/\"'`<>[]\\,".contains(&byte);
    let authority = run_of(&text[start..], is_in_authority);
    let at_sign = authority.iter().rposition(|&byte| byte == b'@')?;
    // `image:tag@sha256:…` names a container image.
    if authority[at_sign..].starts_with(b"@sha256:") {
        return None;
    }
    let login = &authority[..at_sign];
    let colon = login.iter().position(|&byte| byte == b':');
    let user = &login[..colon.unwrap_or(at_sign)];
    if user.len() >= 24 && !user.contains(&b'-') && looks_random(user) && !is_stand_in(user) {
        return Some((start..start + at_sign, "password in a URL"));
    }
    let password = login.get(user.len() + 1..)?;
    // `host:8080?to=me@example.com` has a port, not a password.
    let port = run_of(password, |byte| byte.is_ascii_digit());
    let is_port = port.len() >= 2 && password.get(port.len()) == Some(&b'?') && password.contains(&b'=');
    let is_mixed = password.iter().any(u8::is_ascii_digit) && password.iter().any(u8::is_ascii_alphabetic);
    let is_real = password.len() >= 6 && (is_mixed || looks_random(password)) && !is_port && !is_stand_in(password);
    is_real.then(|| (start + user.len() + 1..start + at_sign, "password in a URL"))
}
