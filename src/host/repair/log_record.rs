//! One record of a log, split into its JSON members but not decoded, so that a repair keeps the exact bytes of
//! everything that it does not change.

use std::hash::{DefaultHasher, Hasher};

use serde::de::IgnoredAny;

use crate::host::wire::Text;

/// The members of a JSON object: each key without its quotes, and each value as raw JSON.
#[derive(Default)]
pub struct Object<'a>(Vec<(&'a str, &'a str)>);

pub struct Record<'a> {
    pub text: &'a str,
    /// Every member except the body. A body that is not an object stays here too.
    pub head: Object<'a>,
    /// The member that holds the content. It has nearly all of the bytes, so it is split in the same pass as the head.
    pub body: Option<Object<'a>>,
}

impl<'a> Record<'a> {
    /// `None` unless the text is one JSON object.
    pub fn parse(text: &'a str, body_key: &str) -> Option<Self> {
        let (head, body) = split(text, Some(body_key))?;
        Some(Self { text, head, body })
    }

    pub fn kind(&self) -> &'a str {
        self.head.word("type").unwrap_or_default()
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

    /// The record's text with some members changed. See [`Object::with`].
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
        let mut objects = Vec::new();
        Rest(text).sequence('[', ']', |rest| match rest.trimmed().starts_with('{') {
            true => rest.object(None).map(|(object, _)| objects.push(object)),
            false => rest.value().map(drop),
        });
        objects
    }

    /// The items of a JSON array, each as raw JSON. `None` if the text is not an array.
    pub fn items(text: &'a str) -> Option<Vec<&'a str>> {
        let mut rest = Rest(text);
        let mut items = Vec::new();
        rest.sequence('[', ']', |rest| rest.value().map(|item| items.push(item)))?;
        rest.is_empty().then_some(items)
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|member| member.0 == key).map(|member| member.1)
    }

    /// A string member with its escapes left as they are. That is enough for names and ids, and needs no copy.
    pub fn word(&self, key: &str) -> Option<&'a str> {
        unquoted(self.get(key)?)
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
        let change = |key: &str| changes.iter().rfind(|change| change.0 == key).map(|change| change.1.as_deref());
        let kept = self.0.iter().filter_map(|&(key, value)| Some((key, change(key).unwrap_or(Some(value))?)));
        let added = changes.iter().filter(|change| self.get(change.0).is_none());
        let members = kept.chain(added.filter_map(|(key, value)| Some((*key, value.as_deref()?))));
        format!("{{{}}}", members.map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(","))
    }
}

/// A text as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A hash to keep in sets in place of an id, because a long log has millions of ids.
pub fn fingerprint(id: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(id.as_bytes());
    hasher.finish()
}

fn unquoted(json: &str) -> Option<&str> {
    json.strip_prefix('"')?.strip_suffix('"')
}

fn split<'a>(text: &'a str, body_key: Option<&str>) -> Option<(Object<'a>, Option<Object<'a>>)> {
    let mut rest = Rest(text);
    let parts = rest.object(body_key)?;
    rest.is_empty().then_some(parts)
}

/// The part of a JSON text that is not parsed yet. serde_json validates each value here once; with its `RawValue`,
/// nested values would be validated twice.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn object(&mut self, body_key: Option<&str>) -> Option<(Object<'a>, Option<Object<'a>>)> {
        let mut members = Vec::with_capacity(24);
        let mut body = None;
        self.sequence('{', '}', |rest| {
            let key = unquoted(rest.value()?)?;
            rest.take(':')?;
            if body_key == Some(key) && body.is_none() && rest.trimmed().starts_with('{') {
                body = Some(rest.object(None)?.0);
            } else {
                members.push((key, rest.value()?));
            }
            Some(())
        })?;
        Some((Object(members), body))
    }

    fn sequence(&mut self, open: char, close: char, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.take(open)?;
        if !self.trimmed().starts_with(close) {
            item(self)?;
            while self.take(',').is_some() {
                item(self)?;
            }
        }
        self.take(close)
    }

    fn value(&mut self) -> Option<&'a str> {
        let text = self.trimmed();
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        self.0 = &text[values.byte_offset()..];
        Some(&text[..values.byte_offset()])
    }

    fn take(&mut self, sign: char) -> Option<()> {
        self.trimmed().strip_prefix(sign).map(|rest| self.0 = rest)
    }

    fn is_empty(&self) -> bool {
        self.trimmed().is_empty()
    }

    fn trimmed(&self) -> &'a str {
        &self.0[self.0.bytes().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count()..]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]
        #[test]
        fn a_record_is_whatever_serde_json_takes_for_an_object(at in 0..60usize, cut in 0..3usize, new in "[\\]\\[{}:,\" \t\x0c1t\\\\]{0,2}") {
            let mut text = String::from(r#"{"a":1,"data":{"b":[true,{}],"c\n":"x"},"d":null,"e":[],"f":{}}"#);
            text.replace_range(at..at + cut, &new);
            let expected = serde_json::from_str::<serde_json::Map<_, _>>(&text).ok();
            let rejoined = Record::parse(&text, "data").map(|record| serde_json::from_str(&record.with(&[])).unwrap());
            prop_assert_eq!(rejoined, expected);
        }
    }
}
