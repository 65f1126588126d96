//! One row of a transcript, split into its JSON members but not decoded, so that a repair keeps the exact bytes of
//! everything that it does not change.

use std::hash::{DefaultHasher, Hasher};

use serde::de::IgnoredAny;

use crate::host::wire::Text;

/// Values that are nested deeper than this are left to serde_json, which skips them without recursion.
const MAX_DEPTH: u8 = 16;

/// The members of a JSON object: each key without its quotes, and each value as raw JSON.
#[derive(Default)]
pub struct Object<'a>(Vec<(&'a str, &'a str)>);

pub struct RawRow<'a> {
    pub text: &'a str,
    /// Every member except the body. A body that is not an object stays here too.
    pub head: Object<'a>,
    /// The member that holds the content. It has nearly all of the bytes, so it is split in the same pass as the head.
    pub body: Option<Object<'a>>,
    kind: &'a str,
}

impl<'a> RawRow<'a> {
    /// `None` unless the text is one JSON object.
    pub fn parse(text: &'a str, body_key: &str) -> Option<Self> {
        let (head, body) = split(text, Some(body_key))?;
        Some(Self { text, kind: head.word("type").unwrap_or_default(), head, body })
    }

    pub fn kind(&self) -> &'a str {
        self.kind
    }

    pub fn body_word(&self, key: &str) -> Option<&'a str> {
        self.body.as_ref()?.word(key)
    }

    pub fn body_value(&self, key: &str) -> Option<&'a str> {
        self.body.as_ref()?.get(key)
    }

    pub fn body_object(&self, key: &str) -> Option<Object<'a>> {
        Object::parse(self.body_value(key)?)
    }

    /// The row's text with some members changed. See [`Object::with`].
    pub fn with(&self, changes: &[(&str, Option<String>)]) -> String {
        Object::parse(self.text).unwrap_or_default().with(changes)
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        split(text, None).map(|(object, _)| object)
    }

    /// The objects in a JSON array that is known to be valid.
    pub fn list(text: &'a str) -> Vec<Self> {
        let json = Json(text);
        let mut objects = Vec::new();
        json.sequence(0, b"[]", |at| {
            let Some((object, end)) = json.object(at, None, &mut None) else { return json.value(at, 0) };
            objects.push(object);
            Some(end)
        });
        objects
    }

    /// The items of a JSON array, each as raw JSON. `None` if the text is not an array.
    pub fn items(text: &'a str) -> Option<Vec<&'a str>> {
        let json = Json(text);
        let mut items = Vec::new();
        let end =
            json.sequence(0, b"[]", |at| json.value(at, 0).inspect(|&end| items.push(text[at..end].trim_start())))?;
        json.token(end).is_none().then_some(items)
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|member| member.0 == key).map(|member| member.1)
    }

    /// A string member with its escapes left as they are. That is enough for names and ids, and needs no copy.
    pub fn word(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.strip_prefix('"')?.strip_suffix('"')
    }

    /// A member's raw JSON, if it is a string.
    pub fn raw_text(&self, key: &str) -> Option<&'a str> {
        self.get(key).filter(|json| json.starts_with('"'))
    }

    /// A string member, decoded.
    pub fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str::<Text>(self.raw_text(key)?).ok().map(|text| text.0)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }

    /// The object as JSON, with each named member set to the given JSON, or removed for `None`. New members come last.
    pub fn with(&self, changes: &[(&str, Option<String>)]) -> String {
        let mut members = Vec::new();
        for (key, old) in self.members() {
            let change = changes.iter().rfind(|change| change.0 == key);
            members.push((key, change.map_or(Some(old), |change| change.1.as_deref())));
        }
        for (key, new) in changes.iter().filter(|change| self.get(change.0).is_none()) {
            members.push((key, new.as_deref()));
        }
        let written: Vec<_> =
            members.into_iter().filter_map(|(key, value)| Some(format!("\"{key}\":{}", value?))).collect();
        format!("{{{}}}", written.join(","))
    }
}

/// A text as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A hash to keep in sets in place of an id, because a long transcript has millions of ids.
pub fn fingerprint(id: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(id.as_bytes());
    hasher.finish()
}

fn split<'a>(text: &'a str, body_key: Option<&str>) -> Option<(Object<'a>, Option<Object<'a>>)> {
    let json = Json(text);
    let mut body = None;
    let (head, end) = json.object(0, body_key, &mut body)?;
    json.token(end).is_none().then_some((head, body))
}

/// A JSON text. Each method takes an offset, and returns the offset after what it has read there, or `None` if that is
/// invalid. It reads brackets and plain strings itself, since starting serde_json for each of them doubles the time.
#[derive(Clone, Copy)]
struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    fn object(self, at: usize, body_key: Option<&str>, body: &mut Option<Object<'a>>) -> Option<(Object<'a>, usize)> {
        let mut members = Vec::with_capacity(24);
        let end = self.sequence(at, b"{}", |at| {
            let (key, after_key) = self.key(at)?;
            let (first, start) = self.token(after_key)?;
            if first == b'{' && body_key == Some(key) && body.is_none() {
                let (object, end) = self.object(start, None, &mut None)?;
                *body = Some(object);
                return Some(end);
            }
            self.value(start, 0).inspect(|&end| members.push((key, &self.0[start..end])))
        })?;
        Some((Object(members), end))
    }

    #[inline(always)]
    fn sequence(self, at: usize, brackets: &[u8; 2], mut item: impl FnMut(usize) -> Option<usize>) -> Option<usize> {
        let mut at = self.sign(at, brackets[0])?;
        if let Some(end) = self.sign(at, brackets[1]) {
            return Some(end);
        }
        loop {
            at = item(at)?;
            match self.sign(at, b',') {
                Some(next) => at = next,
                None => return self.sign(at, brackets[1]),
            }
        }
    }

    /// Reads a key and the colon after it.
    #[inline(always)]
    fn key(self, at: usize) -> Option<(&'a str, usize)> {
        let start = self.sign(at, b'"')?;
        let end = self.rest_of_string(start)?;
        Some((self.0.get(start..end - 1)?, self.sign(end, b':')?))
    }

    #[inline(always)]
    fn value(self, at: usize, depth: u8) -> Option<usize> {
        match self.token(at)? {
            (b'"', start) => self.rest_of_string(start + 1),
            (b'{' | b'[', start) if depth < MAX_DEPTH => self.nested(start, depth + 1),
            (_, start) => self.by_serde(start),
        }
    }

    fn nested(self, at: usize, depth: u8) -> Option<usize> {
        match self.0.as_bytes()[at] {
            b'{' => self.sequence(at, b"{}", |at| self.value(self.key(at)?.1, depth)),
            _ => self.sequence(at, b"[]", |at| self.value(at, depth)),
        }
    }

    #[inline(always)]
    fn rest_of_string(self, at: usize) -> Option<usize> {
        plain_length(&self.0.as_bytes()[at..]).map(|length| at + length + 1).or_else(|| self.by_serde(at - 1))
    }

    fn by_serde(self, at: usize) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_str(&self.0[at..]).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| at + values.byte_offset())
    }

    #[inline(always)]
    fn sign(self, at: usize, sign: u8) -> Option<usize> {
        if self.0.as_bytes().get(at) == Some(&sign) {
            return Some(at + 1);
        }
        self.token(at).and_then(|(byte, at)| (byte == sign).then_some(at + 1))
    }

    /// The first byte that is not white space, and its own offset.
    #[inline(always)]
    fn token(self, mut at: usize) -> Option<(u8, usize)> {
        loop {
            match *self.0.as_bytes().get(at)? {
                b' ' | b'\t' | b'\n' | b'\r' => at += 1,
                byte => return Some((byte, at)),
            }
        }
    }
}

/// The number of bytes before the first quote, if no backslash or control character is among them. It tests eight at a
/// time, and gives up at the last few.
fn plain_length(bytes: &[u8]) -> Option<usize> {
    let length = bytes.as_chunks().0.iter().enumerate().find_map(|(index, chunk)| {
        let word = u64::from_le_bytes(*chunk);
        let special =
            first_below(word, b' ') | first_below(word ^ repeated(b'"'), 1) | first_below(word ^ repeated(b'\\'), 1);
        (special != 0).then(|| index * 8 + special.trailing_zeros() as usize / 8)
    })?;
    (bytes[length] == b'"').then_some(length)
}

fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Sets the top bit of the word's first byte that is below the limit, and of none before it.
fn first_below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(repeated(limit)) & !word & repeated(0x80)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn any_depth_of_brackets_is_read() {
        let nested = |closed| format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(closed));
        assert_eq!([99_999, 100_000].map(|closed| Object::parse(&nested(closed)).is_some()), [false, true]);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]
        #[test]
        fn a_row_is_whatever_serde_json_takes_for_an_object(at in 0..82usize, cut in 0..3usize, new in "[\\]\\[{}:,\" \t\x0c1t\\\\]{0,2}") {
            let mut text = String::from(r#"{"a":1,"data":{"b":[true,{"g":"over eight bytes"}],"c\n":"x"},"d":null,"e":[],"f":{}}"#);
            text.replace_range(at..at + cut, &new);
            let expected = serde_json::from_str::<serde_json::Map<_, _>>(&text).ok();
            let rejoined = RawRow::parse(&text, "data").map(|row| serde_json::from_str(&row.with(&[])).unwrap());
            prop_assert_eq!(rejoined, expected);
        }
    }
}
