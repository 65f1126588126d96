//! The blocks of a message's content.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::host::wire::{Text, parse_raw};

/// A text, a tool's call or a tool's result.
#[derive(Default, Deserialize)]
pub struct Block<'a> {
    pub r#type: Option<&'a str>,
    pub text: Option<Text>,
    /// The call's id, in its result too.
    #[serde(alias = "tool_use_id")]
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

/// A content is a list of blocks, or a string that stands for one text block.
pub fn blocks(content: Option<&RawValue>) -> Vec<Block<'_>> {
    if content.is_some_and(|content| content.get().starts_with('"')) {
        return vec![Block { r#type: Some("text"), text: parse_raw(content), ..Block::default() }];
    }
    parse_raw(content).unwrap_or_default()
}
