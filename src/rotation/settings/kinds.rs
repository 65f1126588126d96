//! The kinds of value that a setting can have.

use serde_json::{Value, json};

use crate::handover::secrets::clip;
use crate::text::{excerpt, grouped, whole_number};

pub trait Kind<T> {
    /// The error says why the text is no such value.
    fn parse(&self, text: &str) -> Result<T, String>;
    fn to_json(&self, value: &T) -> Value;
    /// Lays a value over what the earlier sources gave.
    fn apply(&self, value: T, earlier: &mut T) {
        *earlier = value;
    }
    #[cfg(test)]
    fn schema(&self) -> Value;
}

/// A value as an error shows it.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", excerpt(&clip(text, 100), 30))
}

/// A whole number between a least and a greatest value, both allowed.
pub struct Number(pub u64, pub u64);

impl Number {
    fn is_size(&self) -> bool {
        self.1 > 10_000
    }
}

impl<T: TryFrom<u64> + Copy + Into<Value>> Kind<T> for Number {
    fn parse(&self, text: &str) -> Result<T, String> {
        let number = whole_number(text).filter(|number| (self.0..=self.1).contains(number));
        number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
            let units = if self.is_size() { " (k stands for thousand, and m for million)" } else { "" };
            format!("{} is not a whole number from {} to {}{units}", quoted(text), grouped(self.0), grouped(self.1))
        })
    }

    fn to_json(&self, value: &T) -> Value {
        (*value).into()
    }

    #[cfg(test)]
    fn schema(&self) -> Value {
        let mut schema = json!({ "type": "integer", "minimum": self.0, "maximum": self.1 });
        if self.is_size() {
            schema["type"] = json!(["integer", "string"]);
            schema["pattern"] = json!(r"^[0-9][0-9,_]*(\.[0-9]+)? ?[kKmM]?$");
        }
        schema
    }
}

/// A number of which the rules need to know whether anyone has set it, and what applies otherwise.
pub struct Optional(pub Number, pub u64);

impl Kind<Option<u64>> for Optional {
    fn parse(&self, text: &str) -> Result<Option<u64>, String> {
        self.0.parse(text).map(Some)
    }

    fn to_json(&self, value: &Option<u64>) -> Value {
        json!(value.unwrap_or(self.1))
    }

    #[cfg(test)]
    fn schema(&self) -> Value {
        Kind::<u64>::schema(&self.0)
    }
}

pub struct Choice<T: 'static>(pub &'static [(&'static str, T)]);

impl<T> Choice<T> {
    fn names(&self) -> Vec<&str> {
        self.0.iter().map(|(name, _)| *name).collect()
    }
}

impl<T: Copy + PartialEq> Kind<T> for Choice<T> {
    fn parse(&self, text: &str) -> Result<T, String> {
        let found = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        found
            .map(|(_, option)| *option)
            .ok_or_else(|| format!("{} is not one of {}", quoted(text), self.names().join(", ")))
    }

    fn to_json(&self, value: &T) -> Value {
        json!(self.0.iter().find(|(_, option)| option == value).map(|(name, _)| name))
    }

    #[cfg(test)]
    fn schema(&self) -> Value {
        json!({ "enum": self.names() })
    }
}

pub struct Switch;

impl Kind<bool> for Switch {
    fn parse(&self, text: &str) -> Result<bool, String> {
        Choice(&[("true", true), ("false", false), ("1", true), ("0", false)]).parse(text)
    }

    fn to_json(&self, value: &bool) -> Value {
        json!(value)
    }

    #[cfg(test)]
    fn schema(&self) -> Value {
        json!({ "type": "boolean" })
    }
}
