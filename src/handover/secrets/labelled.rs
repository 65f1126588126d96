//! Values that a name, a header or a command's option marks as secret.

use std::ops::Range;

use super::common::{Secret, contains, is_among, run_of};
use super::names::{Holds, holds};
use super::randomness::{is_stand_in, looks_random};

pub fn find(text: &[u8]) -> Vec<Secret> {
    let mut reader = Reader { text, read_to_space: 0, command: None };
    let mut found = Vec::new();
    let mut before = 0..0;
    let mut at = 0;
    while at < text.len() {
        let name = at..at + run_of(&text[at..], is_in_name).len();
        let secret = if name.is_empty() {
            // The letter of `\n` is not part of the name after it.
            at += if matches!(text[at..], [b'\\', b'n' | b't', ..]) { 2 } else { 1 };
            reader.at_punctuation(name.start)
        } else {
            let word_before = if before.end + 1 == at && text[before.end] == b' ' { &text[before] } else { &[] };
            before = name.clone();
            at = name.end;
            reader.after_option(name.clone()).or_else(|| reader.after_name(name, word_before))
        };
        if let Some(secret) = secret {
            at = secret.0.end;
            found.push(secret);
        }
    }
    found
}

struct Reader<'a> {
    text: &'a [u8],
    /// Where the last value that was read up to white space ended. None is read twice, which keeps the search linear.
    read_to_space: usize,
    /// The last command on this line that takes a secret with no name of its own.
    command: Option<Command>,
}

#[derive(Clone, Copy, PartialEq)]
enum Command {
    /// `-u user:password`
    Curl,
    /// `-ppassword`
    Mysql,
    /// `-p password`
    Login,
    /// `-a password`
    Redis,
    /// `-P password`
    Zip,
    /// The header `Cookie: name=value; name=value`
    Cookie,
}

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// By `=`, `:`, "is" and their like, or as the argument of an option or a constant.
    Assigned,
    /// By no more than a space, a comma, a line break or a few words.
    Beside,
}

impl Reader<'_> {
    /// Looks at a byte outside any name. It may end a line, or be the colon after "password" in another script.
    fn at_punctuation(&mut self, at: usize) -> Option<Secret> {
        let (before, rest) = self.text.split_at(at);
        if rest[0] == b'\n' && !before.ends_with(b"\\") {
            self.command = None;
        }
        let is_colon = rest[0] == b':' || rest.starts_with("：".as_bytes());
        let words = "密码 密碼 パスワード 비밀번호 пароль Пароль";
        if is_colon && !before.last()?.is_ascii() && words.split(' ').any(|word| before.ends_with(word.as_bytes())) {
            return self.value_of(at..at, Holds::Password);
        }
        None
    }

    fn after_option(&mut self, word: Range<usize>) -> Option<Secret> {
        let rest = &self.text[word.end..];
        let start = match (&self.text[word.clone()], self.command) {
            (b"-u" | b"--user", Some(Command::Curl)) => {
                let login = run_of(rest.strip_prefix(b" ")?, |byte| byte.is_ascii_graphic() && byte != b':');
                let colon = word.end + 1 + login.len();
                (self.text.get(colon) == Some(&b':')).then_some(colon + 1)?
            }
            ([b'-', b'p', ..], Some(Command::Mysql)) => word.start + 2,
            (b"-p", Some(Command::Login)) | (b"-a", Some(Command::Redis)) | (b"-P", Some(Command::Zip))
                if rest.starts_with(b" ") =>
            {
                word.end + 1
            }
            (b"echo" | b"printf", _) => word.end + piped_to_login(rest)?,
            (word, _) => {
                self.command = match word {
                    b"curl" => Some(Command::Curl),
                    b"mysql" | b"mysqldump" | b"mysqladmin" | b"mariadb" => Some(Command::Mysql),
                    b"login" | b"sshpass" | b"mongosh" => Some(Command::Login),
                    b"zip" | b"unzip" => Some(Command::Zip),
                    b"redis-cli" => Some(Command::Redis),
                    b"Cookie" | b"cookie" | b"Set-Cookie" if rest.starts_with(b":") => Some(Command::Cookie),
                    _ => self.command,
                };
                return None;
            }
        };
        let value = self.value(start, Holds::Password, false);
        is_secret(&self.text[value.clone()], Holds::Password, Link::Assigned).then_some((value, "assigned secret"))
    }

    fn after_name(&mut self, name: Range<usize>, word_before: &[u8]) -> Option<Secret> {
        let is_cookie = self.command == Some(Command::Cookie) && self.text.get(name.end) == Some(&b'=');
        let holds = holds(&self.text[name.clone()], word_before).or(is_cookie.then_some(Holds::PerhapsSecret))?;
        self.value_of(name, holds)
    }

    fn value_of(&mut self, name: Range<usize>, holds: Holds) -> Option<Secret> {
        let text = self.text;
        let is_constant = !text[name.clone()].iter().any(u8::is_ascii_lowercase);
        let (rest, mut link) = after_link(&text[name.end..])?;
        if text[name.start] == b'-' || is_constant {
            link = Link::Assigned;
        }
        let token = after_scheme(rest);
        let is_bearer = token.is_some() || text[name.clone()].eq_ignore_ascii_case(b"bearer");
        if is_bearer {
            link = Link::Assigned;
        }
        let start = text.len() - token.unwrap_or(rest).len();

        let is_set = start == name.end + 1 && text[name.end] == b'=';
        let is_variable = is_constant && is_set;
        let value = self.value(start, holds, is_variable && holds != Holds::PerhapsSecret);
        // A call or an index follows a name in code.
        let is_code = matches!(text[value.end..], [b'(' | b'[', ..]);
        let kind = if is_bearer { "bearer token" } else { "assigned secret" };
        let is_literal = is_set || text[name.start] == b'-';
        let is_set_password = is_literal && holds == Holds::Password && is_words_and_digits(&text[value.clone()]);
        (!is_code && (is_set_password || is_secret(&text[value.clone()], holds, link))).then_some((value, kind))
    }

    /// The place of the value that starts here, without its quotes. `is_variable` is for `NAME=value`, as in an
    /// environment file, where a value may hold any symbol.
    fn value(&mut self, start: usize, holds: Holds, is_variable: bool) -> Range<usize> {
        let rest = &self.text[start..];
        if let [b'\\', quote @ (b'"' | b'\''), ..] | [quote @ (b'"' | b'\'' | b'`'), ..] = *rest {
            let is_escaped = rest[0] == b'\\';
            let start = start + 1 + usize::from(is_escaped);
            let is_inside = |byte: u8| byte.is_ascii_graphic() && byte != quote && !(is_escaped && byte == b'\\');
            return start..start + run_of(&self.text[start..], is_inside).len();
        }
        let mut value = if is_variable && start >= self.read_to_space {
            let word = up_to_space(rest);
            self.read_to_space = start + word.len();
            word
        } else {
            // Within a URL, `&` starts the next parameter.
            let takes_symbols = holds == Holds::Password;
            let ends_parameter = takes_symbols && is_followed_by_parameter(rest);
            let is_symbol = |byte| {
                matches!(byte, b'!' | b'@' | b'#' | b'$' | b'^' | b'*' | b'?') || (byte == b'&' && !ends_parameter)
            };
            let body = run_of(rest, |byte| is_in_token(byte) || (takes_symbols && is_symbol(byte)));
            let padding = run_of(&rest[body.len()..], |byte| byte == b'=').len().min(2);
            &rest[..body.len() + padding]
        };
        while let [kept @ .., b'.' | b',' | b';' | b'"' | b'\'' | b'`'] | [kept @ .., b'*', b'*'] = value {
            value = kept;
        }
        start..start + value.len()
    }
}

/// Where the value starts in what follows `echo` or `printf`, if the next command reads a password from its input.
fn piped_to_login(after_command: &[u8]) -> Option<usize> {
    // The limit keeps the search linear.
    let line = run_of(&after_command[..after_command.len().min(500)], |byte| byte != b'\n');
    let (arguments, next) = line.split_at(memchr::memchr(b'|', line)?);
    let readers: [&[u8]; 4] = [b"-stdin", b"--with-token", b"sudo -S", b"--passphrase-fd"];
    let last_word = arguments.trim_ascii_end().iter().rposition(|byte| *byte == b' ')? + 1;
    readers.iter().any(|reader| contains(next, reader)).then_some(last_word)
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_in_token(byte: u8) -> bool {
    is_in_name(byte) || matches!(byte, b'+' | b'/' | b'~' | b'%')
}

/// Whether the value at the start of a text is followed by `&name=`.
fn is_followed_by_parameter(text: &[u8]) -> bool {
    let Some(rest) = text[run_of(text, is_in_token).len()..].strip_prefix(b"&") else { return false };
    rest[run_of(rest, is_in_name).len()..].starts_with(b"=")
}

/// A word ends at white space, and also where it would if the text is a string within JSON.
fn up_to_space(text: &[u8]) -> &[u8] {
    &text[..(0..text.len()).find(|at| starts_with_word_end(&text[*at..])).unwrap_or(text.len())]
}

fn starts_with_word_end(text: &[u8]) -> bool {
    match text {
        [b'\\', b'n' | b'r' | b'"', ..] | [b'"' | b'\'', b',' | b']' | b'}' | b')', ..] => true,
        _ => !text[0].is_ascii_graphic(),
    }
}

/// What follows the signs that tie a name to its value.
fn after_link(after_name: &[u8]) -> Option<(&[u8], Link)> {
    // The name may be quoted, in bold, or an index.
    let mut rest = skip(after_name, b"\"'`*\\");
    if rest.len() < after_name.len() {
        rest = skip(rest, b"])");
    }
    if let Some(value) = after_value_field(rest) {
        return Some((value, Link::Assigned));
    }
    let sign = skip(rest, b" \t");
    let value = match sign {
        [b':', b':', ..] => return None,
        [b':' | b'?' | b'=', b'=', value @ ..] | [b'=', b'>', value @ ..] | [b'=', value @ ..] => value,
        // The last one is the full-width colon.
        [b':', value @ ..] | [b'i', b's', b':', value @ ..] | [0xef, 0xbc, 0x9a, value @ ..] => {
            after_type(value).unwrap_or(value)
        }
        [b'>', value @ ..] if sign.len() == rest.len() => return Some((value, Link::Assigned)),
        [b'i', b's', b' ', value @ ..] => value,
        [b',' | b'|', value @ ..] => return Some((skip(value, b" "), Link::Beside)),
        [b'f', b'o', b'r', b' ', phrase @ ..] => return Some((after_phrase(phrase)?, Link::Beside)),
        _ if sign.len() == rest.len() => return None,
        _ => match after_type(sign) {
            Some(value) => value,
            None => return Some((sign, Link::Beside)),
        },
    };
    let value = skip(value.strip_prefix(b"**").unwrap_or(value), b" \t");
    // An indented value may stand on the next line.
    let value = match value {
        [b'|' | b'>', b'-', b'\n', next @ ..] | [b'|' | b'>', b'\n', next @ ..] => skip(next, b" \t"),
        [b'\n', b' ' | b'\t', next @ ..] => skip(next, b" \t"),
        [b'\n', ..] if sign[0] == b':' => return Some((skip(value, b"\n`"), Link::Beside)),
        _ => value,
    };
    Some((value, Link::Assigned))
}

/// Finds the value in a phrase such as "the password for the test server is …".
fn after_phrase(text: &[u8]) -> Option<&[u8]> {
    let phrase = run_of(&text[..text.len().min(32)], |byte| is_in_name(byte) || byte == b' ');
    let value = (0..=phrase.len()).find_map(|at| text[at..].strip_prefix(b" is ").or(text[at..].strip_prefix(b": ")));
    value.map(|value| skip(value, b" "))
}

/// Finds a value in a field of its own: `name: API_KEY` above `value: …`, and the same in JSON or XML.
fn after_value_field(text: &[u8]) -> Option<&[u8]> {
    let field = skip(text, b" \t\r\n,\"'\\");
    let rest = field.strip_prefix(b"value").or(field.strip_prefix(b"Value"))?;
    match skip(rest, b" \"'\\") {
        [b':' | b'=', value @ ..] => Some(skip(value, b" ")),
        _ => None,
    }
}

/// Finds the value in a declaration with a type, such as `API_KEY: &str = "…"`.
fn after_type(text: &[u8]) -> Option<&[u8]> {
    let text = skip(text, b" &");
    let text = text.strip_prefix(b"'static ").unwrap_or(text);
    let (name, rest) = text.split_at(run_of(text, |byte| byte.is_ascii_alphabetic()).len());
    if matches!(name, b"str" | b"string" | b"String") { skip(rest, b" ").strip_prefix(b"=") } else { None }
}

/// What follows the scheme in the value of an `Authorization` header.
fn after_scheme(value: &[u8]) -> Option<&[u8]> {
    let value = skip(value, b"\"'`\\");
    let (scheme, rest) = value.split_at(run_of(value, |byte| byte.is_ascii_alphabetic()).len());
    let is_scheme = matches!(
        scheme,
        b"Bearer" | b"bearer" | b"Basic" | b"basic" | b"Token" | b"token" | b"Bot" | b"ApiKey" | b"SSWS"
    );
    if is_scheme { rest.strip_prefix(b" ") } else { None }
}

fn skip<'a>(text: &'a [u8], bytes: &[u8]) -> &'a [u8] {
    &text[run_of(text, |byte| is_among(byte, bytes)).len()..]
}

fn is_secret(value: &[u8], holds: Holds, link: Link) -> bool {
    let least_bytes = match (holds, link) {
        (Holds::Password, _) => 7,
        (Holds::Secret, Link::Assigned) => 10,
        (Holds::Secret, Link::Beside) | (Holds::PerhapsSecret, Link::Assigned) => 16,
        (Holds::PerhapsSecret, Link::Beside) => 24,
    };
    // This is a number in code, or the public address of a cryptocurrency's "token".
    let is_number = value.len() <= 42 && value.starts_with(b"0x");
    if value.len() < least_bytes || is_number || is_stand_in(value) || contains(value, b"://") {
        return false;
    }
    let is_hash_or_uuid = value.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    match holds {
        // A commit's id can stand beside any word.
        _ if is_hash_or_uuid && link == Link::Beside => false,
        Holds::Password => is_chosen_password(value) || (looks_random(value) && !is_made_of_parts(value)),
        Holds::Secret if is_hash_or_uuid => looks_random(value),
        Holds::Secret => looks_random(value) && !is_made_of_parts(value),
        Holds::PerhapsSecret => {
            let is_token = value.iter().all(|&byte| is_in_token(byte) || byte == b'=');
            is_token && !is_hash_or_uuid && looks_random(value) && !is_made_of_parts(value)
        }
    }
}

/// A word with digits after it, and perhaps a symbol: `hunter2`, `Summer2024!`.
fn is_chosen_password(value: &[u8]) -> bool {
    let word = run_of(value, |byte| byte.is_ascii_alphabetic());
    let ending = &value[word.len()..];
    let is_variable = word.eq_ignore_ascii_case(b"password") && ending.len() == 1;
    let is_ending = ending.iter().all(|byte| byte.is_ascii_digit() || b"!@#$%^&*?".contains(byte));
    word.len() >= 4 && is_ending && ending.iter().any(u8::is_ascii_digit) && !is_variable
}

/// `myDog_Rex1987`. In code that could be a name, but hardly after `password=` or `--password`.
fn is_words_and_digits(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|&byte| byte.is_ascii_alphanumeric() || is_among(byte, b"_-!@#*"));
    let is_mixed = value.iter().any(u8::is_ascii_lowercase) && value.iter().any(u8::is_ascii_digit);
    value.len() >= 8 && is_plain && is_mixed && !is_stand_in(value)
}

/// A path, a field or a resource's name, such as `wildcard-tls-2h9d7k5f8m`: short parts, none in mixed case.
fn is_made_of_parts(value: &[u8]) -> bool {
    let is_separator = |byte: &u8| b"_-./:".contains(byte);
    value.iter().any(is_separator) && value.split(is_separator).all(is_plain_part)
}

fn is_plain_part(part: &[u8]) -> bool {
    let is_mixed = part.iter().any(u8::is_ascii_lowercase) && part.iter().skip(1).any(u8::is_ascii_uppercase);
    part.len() <= 12 && !is_mixed && part.iter().all(u8::is_ascii_alphanumeric)
}
