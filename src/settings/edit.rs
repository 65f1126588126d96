//! Changes one key in a file of settings, and keeps its comments and layout.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use jsonc_parser::cst::{CstInputValue, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{MAX_FILE_BYTES, read_entries};
use crate::rotation::Key;
use crate::sys::files;
use crate::text;

/// Sets a key, or removes it if `value` is `None`. After an error the file is as it was.
pub fn edit(path: &Path, key: &Key, value: Option<&Value>) -> Result<()> {
    read_entries(path).map_err(anyhow::Error::msg)?;
    // The file may be a link into the user's repository of dotfiles, and has to stay one.
    let path = &files::resolve(path);
    ensure!(!path.is_symlink(), "it is a link that leads nowhere");
    let permissions = path.metadata().ok().map(|found| found.permissions());
    ensure!(!permissions.as_ref().is_some_and(fs::Permissions::readonly), "it is read-only");
    let bytes = if permissions.is_some() { files::read(path, MAX_FILE_BYTES)? } else { Vec::new() };
    let old = text::decode(&bytes).map_err(|line| anyhow!("line {line} is not UTF-8 text"))?;
    let Some(mut new) = edited(&old, key, value)? else { return Ok(()) };
    if bytes.contains(&b'\r') {
        new = new.replace('\n', "\r\n");
    }
    if encoding_rs::Encoding::for_bom(&bytes).is_some() {
        new.insert(0, '\u{feff}');
    }
    // `replace` would make the folder private, and a project's `.claude` is shared.
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    match permissions {
        Some(permissions) => {
            files::replace(path, new.as_bytes(), files::PRIVATE)?;
            fs::set_permissions(path, permissions)?;
        }
        None => files::replace(path, new.as_bytes(), files::READABLE)?,
    }
    Ok(())
}

/// The text with the key changed. `None` if there is nothing to change.
fn edited(text: &str, key: &Key, value: Option<&Value>) -> Result<Option<String>> {
    let root = CstRootNode::parse(text, &Default::default())?;
    let object = root.object_value_or_set();
    // The key may stand there more than once, and in any letter case.
    let mut entries = object.properties();
    entries.retain(|entry| entry.decoded_name().is_some_and(|name| name.eq_ignore_ascii_case(key.name)));
    match value {
        None if entries.is_empty() => return Ok(None),
        None => entries.into_iter().for_each(CstObjectProp::remove),
        Some(value) if entries.is_empty() => drop(object.append(key.name, input(value))),
        Some(value) => entries.iter().for_each(|entry| entry.set_value(input(value))),
    }
    Ok(Some(root.to_string()))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        number => CstInputValue::Number(number.to_string()),
    }
}
