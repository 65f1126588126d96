//! A log's record, split into members but not decoded, so that a mend keeps the bytes of all that it does not touch.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};

use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::host::wire::Text;

/// Keys without their quotes, and values as JSON.
#[derive(Default)]
pub struct Object<'a>(Vec<(&'a str, &'a str)>);

pub struct Record<'a> {
    pub text: &'a str,
    /// All members but the body, if that is an object.
    pub head: Object<'a>,
    /// Split in the same pass as the head, since it holds nearly all of the bytes.
    pub body: Option<Object<'a>>,
}

impl<'a> Record<'a> {
    /// `None` unless the text is one JSON object.
    pub fn parse(text: &'a str, body_key: &str) -> Option<Self> {
        let (head, body) = split(text, Some(body_key)).or_else(|| split(text, None))?;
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

    /// The record with some of its members set to new JSON, or removed.
    pub fn with(&self, changes: &[(&str, Option<String>)]) -> String {
        Object::parse(self.text).unwrap_or_default().with(changes)
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        split(text, None).map(|(object, _)| object)
    }

    /// The objects in a JSON array.
    pub fn list(text: &'a str) -> impl Iterator<Item = Self> {
        Self::items(text).into_iter().flatten().filter_map(Self::parse)
    }

    pub fn items(text: &'a str) -> Option<Vec<&'a str>> {
        let items: Vec<&RawValue> = text.starts_with('[').then(|| serde_json::from_str(text).ok())??;
        Some(items.into_iter().map(RawValue::get).collect())
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|member| member.0 == key).map(|member| member.1)
    }

    /// A string as it is written, which serves for names and ids.
    pub fn word(&self, key: &str) -> Option<&'a str> {
        unquoted(self.get(key)?)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        serde_json::from_str::<Text>(self.get(key).filter(|value| value.starts_with('"'))?).ok().map(|text| text.0)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }

    /// The object with some members set to new JSON, or removed. New members come last.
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

/// Stands for an id in a set: a long log has millions.
pub fn fingerprint(id: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(id.as_bytes());
    hasher.finish()
}

fn unquoted(json: &str) -> Option<&str> {
    json.strip_prefix('"')?.strip_suffix('"')
}

fn split<'a>(text: &'a str, body_key: Option<&str>) -> Option<(Object<'a>, Option<Object<'a>>)> {
    let mut json = serde_json::Deserializer::from_str(text);
    let parts = Splitter { body_key }.deserialize(&mut json).ok()?;
    json.end().ok().map(|()| parts)
}

struct Splitter<'k> {
    body_key: Option<&'k str>,
}

impl<'a> DeserializeSeed<'a> for Splitter<'_> {
    type Value = (Object<'a>, Option<Object<'a>>);

    fn deserialize<D: Deserializer<'a>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Splitter<'_> {
    type Value = (Object<'a>, Option<Object<'a>>);

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let (mut members, mut body) = (Vec::with_capacity(24), None);
        while let Some(key) = map.next_key::<&RawValue>()? {
            let key = unquoted(key.get()).unwrap_or_default();
            if self.body_key == Some(key) && body.is_none() {
                body = Some(map.next_value_seed(Splitter { body_key: None })?.0);
            } else {
                members.push((key, map.next_value::<&RawValue>()?.get()));
            }
        }
        Ok((Object(members), body))
    }
}
