//! The fields that Copilot requires in an event's data. If one is missing or has the wrong type, Copilot does not load
//! the session at all.
//!
//! `shapes.json` gives each type's data by example, and a `?` marks an optional field. A host test derives the same
//! table from Copilot's schema. Enumerated values are not checked, since each version adds some.

use std::borrow::Cow;
use std::sync::LazyLock;

use fnv::FnvHashMap;
use serde_json::Value;

use crate::rescue::damage::{Object, quoted};

static SHAPES: LazyLock<FnvHashMap<String, Fields>> = LazyLock::new(|| {
    let table: FnvHashMap<String, Value> = serde_json::from_str(include_str!("shapes.json")).unwrap_or_default();
    table.into_iter().map(|(kind, example)| (kind, Fields::like(&example))).collect()
});

pub struct Fields {
    shapes: FnvHashMap<String, Shape>,
    required: Vec<String>,
}

enum Shape {
    Any,
    Text { default: String },
    Integer,
    Number,
    Flag,
    List(Box<Shape>),
    Object(Fields),
}

/// A fitter is told about each fault that [`Fields::fit`] corrects.
pub trait Fitter {
    /// `holder` lacks `field`. Returns the value to use as JSON, or `None` for the default.
    fn missing(&mut self, field: &str, holder: &Object) -> Option<String>;
    fn mistyped(&mut self);
}

pub fn of(kind: &str) -> Option<&'static Fields> {
    SHAPES.get(kind)
}

/// The event type that this data fits, if exactly one does.
pub fn only_kind_for(data: &Object) -> Option<&'static str> {
    let mut kinds = SHAPES.iter().filter(|(_, fields)| fields.describe(data)).map(|(kind, _)| kind.as_str());
    let first = kinds.next();
    if kinds.next().is_none() { first } else { None }
}

impl Fields {
    fn like(example: &Value) -> Self {
        let members = example.as_object().into_iter().flatten();
        Self {
            shapes: members
                .clone()
                .map(|(name, value)| (name.trim_end_matches('?').into(), Shape::like(value)))
                .collect(),
            required: members.map(|(name, _)| name.clone()).filter(|name| !name.ends_with('?')).collect(),
        }
    }

    fn describe(&self, data: &Object) -> bool {
        self.required.iter().all(|name| data.get(name).is_some())
            && data.members().all(|(name, _)| self.shapes.contains_key(name) || name == "arguments")
    }

    /// The object as JSON, with missing fields added and wrong types converted. `None` if it needs no change.
    pub fn fit(&self, object: &Object, fitter: &mut dyn Fitter) -> Option<String> {
        let mut changes = Vec::new();
        for (name, value) in object.members().filter(|(_, value)| *value != "null") {
            let Some(shape) = self.shapes.get(name) else { continue };
            if shape.admits(value) {
                changes.extend(shape.fit_inside(value, fitter).map(|fitted| (name, Some(fitted))));
            } else {
                fitter.mistyped();
                let is_required = self.required.iter().any(|required| required == name);
                let converted = shape.convert(value, fitter);
                changes.push((name, converted.or_else(|| is_required.then(|| self.supply(name, object, fitter)))));
            }
        }
        for name in self.required.iter().filter(|name| matches!(object.get(name), None | Some("null"))) {
            changes.push((name, Some(self.supply(name, object, fitter))));
        }
        (!changes.is_empty()).then(|| object.with(&changes))
    }

    fn supply(&self, name: &str, holder: &Object, fitter: &mut dyn Fitter) -> String {
        fitter.missing(name, holder).unwrap_or_else(|| match &self.shapes[name] {
            Shape::Text { default } => quoted(default),
            Shape::Any | Shape::Integer | Shape::Number => "0".into(),
            Shape::Flag => "false".into(),
            Shape::List(_) => "[]".into(),
            Shape::Object(fields) => fields.fit(&Object::default(), fitter).unwrap_or_else(|| "{}".into()),
        })
    }
}

impl Shape {
    fn like(example: &Value) -> Self {
        match example {
            Value::Null => Self::Any,
            Value::String(default) => Self::Text { default: default.clone() },
            Value::Number(number) if number.is_f64() => Self::Number,
            Value::Number(_) => Self::Integer,
            Value::Bool(_) => Self::Flag,
            Value::Array(_) => Self::List(Box::new(Self::like(&example[0]))),
            Value::Object(_) => Self::Object(Fields::like(example)),
        }
    }

    fn admits(&self, json: &str) -> bool {
        match (self, json.as_bytes()) {
            (Self::Integer, digits) => digits.iter().all(|byte| matches!(byte, b'-' | b'0'..=b'9')),
            (Self::Any, _)
            | (Self::Text { .. }, [b'"', ..])
            | (Self::Number, [b'-' | b'0'..=b'9', ..])
            | (Self::Flag, [b't' | b'f', ..])
            | (Self::List(_), [b'[', ..])
            | (Self::Object(_), [b'{', ..]) => true,
            _ => false,
        }
    }

    /// Corrects the members or items of a value that has the right type. `None` if it needs no change.
    fn fit_inside(&self, json: &str, fitter: &mut dyn Fitter) -> Option<String> {
        match self {
            Self::Object(fields) if !fields.shapes.is_empty() => fields.fit(&Object::parse(json)?, fitter),
            Self::List(shape) if !matches!(**shape, Self::Any) => {
                let items = Object::items(json)?;
                let fitted: Vec<_> = items.iter().filter_map(|item| shape.fit_item(item, fitter)).collect();
                (fitted != items).then(|| format!("[{}]", fitted.join(",")))
            }
            _ => None,
        }
    }

    /// A list's item, corrected if it needs that. `None` if it has to be left out.
    fn fit_item<'a>(&self, json: &'a str, fitter: &mut dyn Fitter) -> Option<Cow<'a, str>> {
        if self.admits(json) {
            return Some(self.fit_inside(json, fitter).map_or(Cow::Borrowed(json), Cow::Owned));
        }
        fitter.mistyped();
        self.convert(json, fitter).map(Cow::Owned)
    }

    /// Converts a value of the wrong type to this type. `None` if it has no sensible conversion.
    fn convert(&self, json: &str, fitter: &mut dyn Fitter) -> Option<String> {
        let plain = serde_json::from_str::<String>(json).unwrap_or_else(|_| json.into());
        let number = plain.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        let converted = match self {
            Self::Any => return None,
            Self::Text { default } if !default.is_empty() => return None,
            Self::Text { .. } => quoted(json),
            Self::Integer => (number?.round() as i64).to_string(),
            Self::Number => number?.to_string(),
            Self::Flag => match plain.to_lowercase().as_str() {
                "true" | "yes" | "1" => "true".into(),
                "false" | "no" | "0" => "false".into(),
                _ => return None,
            },
            Self::List(_) if Object::items(&plain).is_some() => plain,
            Self::List(_) => format!("[{json}]"),
            Self::Object(_) if Object::parse(&plain).is_some() => plain,
            // Wrap a plain value if the object has just one required field, as a tool's result does.
            Self::Object(Fields { required, .. }) => match required.as_slice() {
                [only] => format!("{{\"{only}\":{json}}}"),
                _ => return None,
            },
        };
        // JSON that was saved as a string may contain line breaks, which would split the row.
        let converted = converted.trim().replace(['\n', '\r'], " ");
        Some(self.fit_inside(&converted, fitter).unwrap_or(converted))
    }
}
