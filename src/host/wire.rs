//! Pieces of JSON that both hosts share.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use memchr::memmem::Finder;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, Visitor};
use serde_json::value::RawValue;

use crate::handover::FILE_PREFIX;
use crate::rotation::{Event, Millis, SessionId};
use crate::sys::files;

/// A JSON string that may hold a lone surrogate, which `String` refuses and both hosts write.
#[derive(Default)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Lossy)
    }
}

/// A member of a row that is decoded only when it is asked for. It costs the other readers of the row little, and it
/// does not hide a row in which it has another shape.
pub struct Deferred<'a, T>(Option<&'a RawValue>, PhantomData<T>);

impl<'a, T: Deserialize<'a>> Deferred<'a, T> {
    /// `None` if the member is missing, or has another shape.
    pub fn get(&self) -> Option<T> {
        parse_raw(self.0)
    }

    pub fn is_there(&self) -> bool {
        self.0.is_some()
    }
}

impl<'de: 'a, 'a, T> Deserialize<'de> for Deferred<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?, PhantomData))
    }
}

/// Reads a value whose shape depends on a field beside it.
pub fn parse_raw<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// The sessions whose handover file a tool's arguments name.
pub fn named_handovers(arguments: Option<&RawValue>) -> Vec<SessionId> {
    let after_prefix = arguments.map_or("", RawValue::get).split(FILE_PREFIX).skip(1);
    after_prefix.filter_map(|rest| rest.split_once(".md")?.0.to_owned().try_into().ok()).collect()
}

pub fn parse_line<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    serde_json::from_slice(line).ok()
}

/// Whether the line holds the finder's text. It costs far less than parsing the line.
pub fn has(line: &[u8], finder: &Finder) -> bool {
    finder.find(line).is_some()
}

pub fn parse_file<T: DeserializeOwned>(path: &Path, max_bytes: u64) -> Option<T> {
    parse_line(&files::read(path, max_bytes).ok()?)
}

pub fn millis(timestamp: Option<&str>) -> Option<Millis> {
    timestamp?.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}

/// A field that only some events have, and that this one has to have.
pub fn required<'a, T>(field: &'a Option<T>, name: &str) -> anyhow::Result<&'a T> {
    field.as_ref().ok_or_else(|| anyhow::anyhow!("missing field `{name}`"))
}

/// The event for a provider's error, if that says that the context is too long.
pub fn too_long(error: &str, ends_turn: bool) -> Option<Event> {
    // Each pair is how a provider says so, and the words before its limit.
    let forms = [
        ("prompt is too long", "tokens > "),
        ("maximum context length", "maximum context length is "),
        ("prompt token count", "exceeds the limit of "),
    ];
    let error = error.to_lowercase().replace("\\u003e", ">").replace("&gt;", ">");
    let (_, before_limit) = forms.into_iter().find(|(phrase, _)| error.contains(phrase))?;
    let limit = error.split_once(before_limit).and_then(|(_, rest)| {
        let digits = rest.split(|sign: char| !sign.is_ascii_digit() && sign != ',').next()?;
        crate::text::whole_number(digits.trim_end_matches(','))
    });
    Some(Event::TooLong { limit, ends_turn })
}
